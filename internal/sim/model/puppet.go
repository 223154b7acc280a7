package model

import (
	"context"
	"encoding/json"
	"time"
)

// Puppet is a model whose every answer is given from outside, one request at a time.
type Puppet struct{ asked chan Ask }

// NewPuppet returns a puppet. Give its Script to Start.
func NewPuppet() Puppet { return Puppet{make(chan Ask)} }

// Ask is a request that waits for one answer.
type Ask struct {
	Request
	// Ended is closed once the client has been answered, or has given up.
	Ended <-chan struct{}
	reply chan Reply
}

// Script holds each request until it is answered.
func (p Puppet) Script(ctx context.Context, request Request) Reply {
	ask := Ask{request, ctx.Done(), make(chan Reply, 1)}
	select {
	case p.asked <- ask:
	case <-ctx.Done():
	}
	select {
	case reply := <-ask.reply:
		return reply
	case <-ctx.Done():
		return Say("nobody is listening")
	}
}

// Next returns the next request whose client still waits, and false if none comes in time.
func (p Puppet) Next(patience time.Duration) (Ask, bool) {
	for limit := time.After(patience); ; {
		select {
		case ask := <-p.asked:
			select {
			case <-ask.Ended:
			default:
				return ask, true
			}
		case <-limit:
			return Ask{}, false
		}
	}
}

// Answer sends the reply.
func (a Ask) Answer(reply Reply) { a.reply <- reply }

// Say answers with only text, which ends an agent's turn.
func (a Ask) Say(text string) { a.Answer(Say(text)) }

// Use answers with a call of a tool, by its bare name.
func (a Ask) Use(tool string, input map[string]string) {
	encoded, _ := json.Marshal(input) // Strings always encode.
	a.Answer(Use(a.Tool(tool), string(encoded)))
}

// Prompt returns the last user message. Unlike Question, it finds a prompt that an
// engine has put beside a tool's result, as one can after a turn that was cut short.
func (a Ask) Prompt() string {
	return a.latest(func(m Message) bool { return m.Role == "user" }).Content.Text()
}
