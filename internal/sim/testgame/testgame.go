// Package testgame is a spoke whose tools do what tests of the hub and the
// front need to see.
package testgame

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/waygate/waygate/pkg/spoke"
)

// PNG is the picture that the tool echo attaches.
var PNG = []byte("\x89PNG\r\n\x1a\n")

// Game records what its tools were asked to do.
type Game struct {
	*spoke.Spoke
	// Pokes counts the calls of poke that got to act.
	Pokes atomic.Int64
	// Waiting receives a value as each call of wait or hold starts. Interrupted receives the error
	// of each one that is cancelled. Sending to Release lets one finish.
	Waiting     chan struct{}
	Interrupted chan error
	Release     chan struct{}
}

// Arguments are those of every tool.
type Arguments struct {
	Text    string `json:"text"`
	Repeat  int    `json:"repeat"`
	Picture bool   `json:"picture"`
	// Need is a role that echo demands of its caller, with Call.Require.
	Need spoke.Role `json:"need"`
	// Fail is an error code to return, "plain" for an error without one, or "panic".
	Fail string `json:"fail"`
}

// Answer is the result of every tool and resource.
type Answer struct {
	Text     string     `json:"text"`
	Caller   string     `json:"caller"`
	Owner    string     `json:"owner,omitempty"`
	Role     spoke.Role `json:"role"`
	Instance string     `json:"instance,omitempty"`
}

// Contract returns the contract of a tool that takes Arguments.
func Contract(name string, role spoke.Role, readOnly bool) []byte {
	return fmt.Appendf(nil, `{"name":%q,"description":"A test tool.","role":%q,"annotations":{"readOnlyHint":%t},
		"inputSchema":{"type":"object","additionalProperties":false,"properties":{"text":{"type":"string"},"repeat":{"type":"integer"},
			"picture":{"type":"boolean"},"need":{"type":"string"},"fail":{"type":"string"}}},
		"outputSchema":{"type":"object","required":["text"]}}`, name, role, readOnly)
}

// New returns a game with the tools echo, wait (read), poke, hold (write) and
// purge (admin), and the resources score and secret (admin).
func New(cfg spoke.Config) *Game {
	const room = 1024
	g := &Game{Spoke: spoke.New(cfg), Waiting: make(chan struct{}, room), Interrupted: make(chan error, room), Release: make(chan struct{})}
	answer := func(call *spoke.Call, text string) Answer {
		return Answer{text, call.Caller, call.Owner, call.Role, cfg.Instance}
	}
	handle := func(name string, role spoke.Role, readOnly bool, do func(context.Context, *spoke.Call, Arguments) error) {
		spoke.Handle(g.Spoke, Contract(name, role, readOnly), func(ctx context.Context, call *spoke.Call, in Arguments) (Answer, error) {
			return answer(call, strings.Repeat(in.Text, max(in.Repeat, 1))), do(ctx, call, in)
		})
	}
	handle("echo", spoke.Read, false, echo)
	handle("wait", spoke.Read, true, g.wait)
	handle("hold", spoke.Write, false, g.wait)
	handle("poke", spoke.Write, false, g.poke)
	handle("purge", spoke.Admin, false, g.poke)
	for _, resource := range []spoke.Resource{{Name: "score"}, {Name: "secret", Role: spoke.Admin}} {
		spoke.HandleResource(g.Spoke, resource, func(_ context.Context, call *spoke.Call) (Answer, error) {
			return answer(call, resource.Name), nil
		})
	}
	return g
}

func echo(ctx context.Context, call *spoke.Call, in Arguments) error {
	if in.Picture {
		call.AttachPNG(PNG)
	}
	if in.Need != "" {
		return call.Require(ctx, in.Need)
	}
	switch in.Fail {
	case "":
		return nil
	case "panic":
		panic(in.Text)
	case "plain":
		return fmt.Errorf("plain %s", in.Text)
	default:
		return fmt.Errorf("wrapped: %w", spoke.Errorf(spoke.Code(in.Fail), "%s", in.Text))
	}
}

func (g *Game) poke(context.Context, *spoke.Call, Arguments) error {
	g.Pokes.Add(1)
	return nil
}

func (g *Game) wait(ctx context.Context, call *spoke.Call, _ Arguments) error {
	call.Progress(1, 2, "waiting")
	g.Waiting <- struct{}{}
	select {
	case <-g.Release:
		call.Progress(2, 2, "released")
		return nil
	case <-ctx.Done():
		g.Interrupted <- ctx.Err()
		return ctx.Err()
	}
}
