// Package game sends queries to a running server and parses the replies, whose wording differs
// between releases and between vanilla and Paper. A reply that it does not know is an error
// that quotes it. Server has the queries, and Console adapts commands to the server's software
// before the package rcon sends them.
package game

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/waygate/waygate/internal/mcname"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog"
)

// Server is a function that runs one of the game's own commands and returns its output, as
// Console.Run does. Its methods are the queries that Waygate needs.
type Server func(ctx context.Context, command string) (string, error)

// ErrUnrecognised marks the error about a reply that is not understood.
var ErrUnrecognised = errors.New("Waygate does not recognise")

// ErrNoDimension marks the error about a dimension that the server does not know.
var ErrNoDimension = errors.New("The server has no such dimension")

// Unrecognised returns the error about a reply that is not understood.
func Unrecognised(command, reply string) error {
	return proto.Errorf(proto.Failed, "The server answered %q with %.300q, which %w.", command, reply, ErrUnrecognised)
}

// In returns a command that runs another in a dimension.
func In(dimension, command string) string { return "execute in " + dimension + " run " + command }

// Run returns a command's output without colour codes or space around it.
func (s Server) Run(ctx context.Context, command string) (string, error) {
	output, err := s(ctx, command)
	return strings.TrimSpace(gamelog.Clean(output)), err
}

// queryFirst sends each query in turn, and returns the groups of the first reply that matches
// answer. Several queries are for a command whose name differs between releases.
func (s Server) queryFirst(ctx context.Context, answer *regexp.Regexp, queries ...string) ([]string, error) {
	var unrecognised error
	for _, query := range queries {
		reply, err := s.Run(ctx, query)
		if err != nil {
			return nil, err
		}
		if match := answer.FindStringSubmatch(reply); match != nil {
			return match[1:], nil
		}
		if strings.HasPrefix(reply, "Unknown dimension") {
			return nil, proto.Errorf(proto.NotFound, "%w. Use overworld, the_nether, the_end or the id of one of its own. It said: %.300q", ErrNoDimension, reply)
		}
		if unrecognised == nil {
			unrecognised = Unrecognised(query, reply)
		}
	}
	return nil, unrecognised
}

// Target returns a player's name as a command argument. In offline mode a player
// can be called @a, so nothing else may put a name into a command.
func Target(name string) (string, error) {
	switch {
	case !mcname.IsAccount(name):
		return "", proto.Errorf(proto.InvalidArguments, "%.40q is not a player's name. Use the account name, of up to 16 letters, digits and underscores, as server_status lists it.", name)
	case name[0] == '*':
		return `"` + name + `"`, nil
	}
	return name, nil
}

func notOnline(name string) error {
	return proto.Errorf(proto.NotFound, "%s is not online. server_status lists who is.", name)
}

// isOutOfReach reports whether a query about a listed player failed only because they have just
// left, or because their name is not safe in a command.
func isOutOfReach(err error) bool {
	return proto.CodeOf(err) == proto.NotFound || proto.CodeOf(err) == proto.InvalidArguments
}
