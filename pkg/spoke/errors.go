package spoke

import "github.com/waygate/waygate/proto"

// Role says how much a caller may do.
type Role = proto.Role

// The roles, lowest first. Package proto describes them.
const (
	Read  = proto.Read
	Write = proto.Write
	Admin = proto.Admin
)

// Code is the stable part of an error.
type Code = proto.Code

// The codes that handlers return. Package proto describes them.
const (
	InvalidArguments = proto.InvalidArguments
	NotFound         = proto.NotFound
	Forbidden        = proto.Forbidden
	ApprovalRequired = proto.ApprovalRequired
	NotConfigured    = proto.NotConfigured
	Unavailable      = proto.Unavailable
	Busy             = proto.Busy
	Conflict         = proto.Conflict
	TooLarge         = proto.TooLarge
	OutcomeUnknown   = proto.OutcomeUnknown
	Failed           = proto.Failed
)

// Errorf returns an error with a code, which survives wrapping. The message
// should tell a person or a model what to do next. A handler's other errors
// reach the caller with the code Failed.
func Errorf(code Code, format string, args ...any) error {
	return proto.Errorf(code, format, args...)
}
