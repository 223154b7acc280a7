package spoke

import (
	"context"
	"errors"
	"runtime/debug"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

// answer takes a call through its checks and its handler, and records the outcome.
func (s *Spoke) answer(ctx context.Context, call *Call) *nats.Msg {
	started := time.Now()
	s.metrics.inFlight.Inc()
	defer s.metrics.inFlight.Dec()

	reply, err := s.execute(ctx, call)
	s.slots.release(call.ticket)
	call.auditEnd(err)
	s.metrics.observe(call.endpoint, err, time.Since(started))
	if err != nil {
		if code := proto.CodeOf(err); code == Failed || code == OutcomeUnknown || code == proto.Internal {
			s.log.Warn("call failed", "tool", call.endpoint.name, "call", call.ID, "code", code, "error", err)
		}
		reply = wire.EncodeError(err)
	}
	if call.private.Load() {
		wire.MarkPrivate(reply)
	}
	return reply
}

func (s *Spoke) execute(ctx context.Context, call *Call) (reply *nats.Msg, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.log.Error("handler panicked", "tool", call.endpoint.name, "call", call.ID, "panic", cause, "stack", string(debug.Stack()))
			err = Errorf(proto.Internal, "%s hit a bug and may have stopped halfway; the log of %s has the detail under call %s",
				call.endpoint.name, s.addr.Service, call.ID)
		}
	}()

	if err := s.admit(call); err != nil {
		return nil, err
	}
	select {
	case granted := <-call.ticket.granted:
		if !granted {
			return nil, s.queueFull()
		}
	case <-ctx.Done():
		return nil, notStarted(ctx)
	}
	if err := call.Require(ctx, call.endpoint.role); err != nil {
		return nil, err
	}
	result, err := call.endpoint.handle(ctx, call, call.arguments.JSON)
	if err != nil {
		return nil, explainInterruption(ctx, call, err)
	}
	return s.encode(call, result)
}

// admit checks a call's role, owner and arguments. It runs before the call waits for a slot, so that a
// refusal is immediate.
func (s *Spoke) admit(call *Call) error {
	if err := call.authorize(call.endpoint.role); err != nil {
		return err
	}
	if call.Owner != "" && (!wire.HasOwners(s.addr.Game, s.manifest) || call.Role == Admin) {
		return Errorf(Forbidden, "an owner cannot call %s as %s; ask the operator", s.addr.Game, call.Role)
	}
	if call.endpoint.input == nil {
		return nil
	}
	input, err := call.endpoint.input()
	if err != nil {
		return err
	}
	converted, err := input.Convert(call.arguments.JSON, wire.InstanceArgument)
	if err != nil {
		return Errorf(proto.CodeOf(err), "wrong arguments for %s: %w", call.endpoint.name, err)
	}
	call.arguments, call.handlerArguments = converted, converted.JSON
	if call.endpoint.readOnly {
		return nil
	}
	return converted.CheckForPossibleWrite()
}

func (s *Spoke) queueFull() error {
	return Errorf(Busy, "%s has %d calls waiting, so this one was not run; try again shortly", s.addr, maxWaiting)
}

// notStarted returns the error for a call whose context ended before it acted, or nil if it has not ended.
func notStarted(ctx context.Context) error {
	// The deadline is compared with the clock, because a process that was frozen may see a call before the
	// context's timer fires.
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) <= 0 {
		return Errorf(proto.DeadlineExceeded, "the call's deadline passed before it could start, so nothing was done; try again")
	}
	if ctx.Err() != nil {
		return Errorf(proto.Canceled, "the call was cancelled before it could start, so nothing was done")
	}
	return nil
}

// explainInterruption gives a code to a handler's bare context error.
func explainInterruption(ctx context.Context, call *Call, err error) error {
	if _, coded := errors.AsType[*proto.Error](err); coded || ctx.Err() == nil {
		return err
	}
	switch name := call.endpoint.name; {
	case call.mayHaveActed():
		return Errorf(OutcomeUnknown, "%s was interrupted (%w) and may have taken effect; check before repeating it", name, err)
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return Errorf(proto.DeadlineExceeded, "%s did not finish in time; ask for less, or try again", name)
	default:
		return Errorf(proto.Canceled, "%s was cancelled", name)
	}
}

func (s *Spoke) encode(call *Call, result any) (*nats.Msg, error) {
	name := call.endpoint.name
	body, err := wire.Marshal(result)
	if err == nil && body[0] != '{' {
		err = errors.New("not a JSON object")
	}
	if err != nil {
		return nil, Errorf(proto.Internal, "%s ran, but its result cannot be sent: %w", name, err)
	}
	reply, err := wire.Reply{Result: body, PNG: call.picture()}.Encode()
	if err != nil {
		return nil, err
	}
	// The size is checked here, because the caller would see a reply that is too large only as a time-out.
	if limit := s.cfg.Conn.MaxPayload(); int64(reply.Size()) > limit {
		return nil, Errorf(TooLarge, "%s ran, but its result has %d bytes and the limit is %d; ask for less", name, len(reply.Data), limit)
	}
	return reply, nil
}
