package bus

import (
	"regexp"
	"strings"

	"github.com/nats-io/nats.go"
)

// Identity is who a hub user is. It is spelled out in the user's name, so a
// NATS_URL is all that a service needs to know its instance and owner.
type Identity struct {
	Service  string
	Instance string
	Owner    string
}

var userPattern = regexp.MustCompile(`^([a-z0-9-]{1,32})\.([a-z0-9-]{1,32})\.[0-9a-f]{6}(?:\.([a-z0-9-]{1,32}))?$`)

// User returns the hub user's name. The six hexadecimal digits of id tell apart
// users of one identity.
func (i Identity) User(id string) string {
	return strings.TrimSuffix(strings.Join([]string{i.Service, i.Instance, id, i.Owner}, "."), ".")
}

// ParseUser is the reverse of User. The result is zero for any other name, such
// as that of a user on the operator's own NATS server.
func ParseUser(user string) Identity {
	match := userPattern.FindStringSubmatch(user)
	if match == nil {
		return Identity{}
	}
	return Identity{Service: match[1], Instance: match[2], Owner: match[3]}
}

// IdentityOf returns the identity that a connection from Dial logged in as.
func IdentityOf(conn *nats.Conn) Identity { return ParseUser(conn.Opts.User) }

// PrivateName returns the name of a service's own bucket, which is also the name of its consumer of events.
func PrivateName(service, instance string) string { return service + "_" + instance }
