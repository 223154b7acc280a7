package proto

import (
	"fmt"
	"slices"
)

// Role says how much a caller may do. Each role includes those before it.
type Role string

// The roles, lowest first.
const (
	// Read may look at things, and change only the caller's own notes.
	Read Role = "read"
	// Write may also change a game world, shared memory or an avatar.
	Write Role = "write"
	// Admin may do everything, including server administration.
	Admin Role = "admin"
)

var roles = []Role{Read, Write, Admin}

// ParseRole returns the role called name.
func ParseRole(name string) (Role, error) {
	if !slices.Contains(roles, Role(name)) {
		return "", fmt.Errorf("%q is not a role: use read, write or admin", name)
	}
	return Role(name), nil
}

// Allows reports whether r includes needed. An unknown role allows nothing,
// and nothing allows an unknown role.
func (r Role) Allows(needed Role) bool {
	rank := slices.Index(roles, needed)
	return rank >= 0 && slices.Index(roles, r) >= rank
}
