package gateway

import (
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mcp-front/internal/access"
)

// principalFor returns what a spoke is told of a tool's caller. A token whose writes
// need approval calls as a reader, unless the tool changes nothing.
func principalFor(caller access.Principal, tool wire.Tool) proto.Principal {
	principal := caller.ForSpokes()
	if caller.ApproveWrites && caller.Role.Allows(proto.Write) && !tool.ReadOnly() {
		principal.Role, principal.ApproveWrites = proto.Read, true
	}
	return principal
}

// roleToCall returns the role that the front requires for a call. It lets through a
// caller who may ask for the tool's role, since the spoke then asks an admin.
func roleToCall(caller access.Principal, tool wire.Tool) proto.Role {
	if caller.ForSpokes().MayRequest(tool.Role) {
		return proto.Read
	}
	return tool.Role
}

// roleToList returns the role that a caller needs to be shown a tool. One that only reads
// is not shown to those who would need approval, or a curious model would disturb an admin.
func roleToList(caller access.Principal, tool wire.Tool) proto.Role {
	if tool.ReadOnly() {
		return tool.Role
	}
	return roleToCall(caller, tool)
}
