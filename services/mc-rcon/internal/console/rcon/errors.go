package rcon

import (
	"context"
	"errors"

	gorcon "github.com/gorcon/rcon"

	"github.com/waygate/waygate/proto"
)

var (
	errNotRCON       = errors.New("the reply is not an RCON packet")
	errWrongID       = errors.New("the reply belongs to another request")
	errOutputTooLong = errors.New("the output is too long")
)

// notSent returns the error for a call that ended before its command was sent.
func notSent(ctx context.Context) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return proto.Errorf(proto.Canceled, "The call was cancelled, so the command was not sent.")
	}
	return proto.Errorf(proto.DeadlineExceeded, "Time ran out while the Minecraft server was busy or not answering, so the command was not sent. Try again.")
}

// unreachable returns the error for a failed connection or login, with the setting to check.
func unreachable(target Target, err error) error {
	switch {
	case errors.Is(err, errPausedMeanwhile):
		return ErrPaused
	case errors.Is(err, gorcon.ErrAuthFailed):
		return proto.Errorf(proto.NotConfigured, "The Minecraft server at %s refused the RCON password. Make RCON_PASSWORD match rcon.password in server.properties, or restart the server if that file has changed.", target.Addr)
	case errors.Is(err, errNotRCON), errors.Is(err, gorcon.ErrInvalidAuthResponse), errors.Is(err, gorcon.ErrInvalidPacketID):
		return proto.Errorf(proto.NotConfigured, "What answers at %s is not Minecraft's RCON. Set RCON_PORT to the rcon.port in server.properties.", target.Addr)
	default:
		return proto.Errorf(proto.Unavailable, "Cannot reach Minecraft's RCON at %s (%w). Check that the server is running with enable-rcon=true, and that RCON_HOST and RCON_PORT lead to its rcon.port, not the game port.", target.Addr, err)
	}
}

// unanswered returns the error for a command that was sent but got no usable reply.
func unanswered(err error) error {
	if errors.Is(err, errOutputTooLong) {
		return proto.Errorf(proto.TooLarge, "The command ran, but its output is over the limit of %d MiB. Ask for less at a time.", maxOutput>>20)
	}
	return proto.Errorf(proto.OutcomeUnknown, "The command was sent, but the Minecraft server did not answer (%w). It may have run: check its effect before sending it again.", err)
}
