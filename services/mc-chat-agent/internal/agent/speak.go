package agent

import (
	"context"
	"time"

	"github.com/waygate/waygate/internal/retry"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/agent/chat"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/player"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/setup"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/store"
)

// These are the lines that the agent says of its own accord. Package llm has the lines for a failed request.
const (
	thinkingLine        = "Thinking..."
	slowDownLine        = "You are asking faster than I may answer. Please wait a minute."
	busyLine            = "I have too many questions waiting. Please ask again in a minute."
	budgetLine          = "I have used up today's budget. It starts again at midnight UTC."
	shareLine           = "You have used up your share of today's budget. It starts again at midnight UTC."
	unverifiedShareLine = "Players whose names I cannot verify have used up their share of today's budget. It starts again at midnight UTC."
	interruptedLine     = "I was restarted before I could answer, and may have done part of it. Please ask again."
	refusedLine         = "Sorry, I cannot help with that."
	cutOffLine          = "My answer was cut off. Please ask for less at a time."
	tooLongLine         = "That needs more steps than I may take, so I stopped. Please ask for less at a time."
	silentLine          = "I have no answer to that. Please try other words."
	noHubLine           = "Something went wrong on my side. Please ask again."
)

const (
	thinkingAfter = 3 * time.Second
	tellTimeout   = 5 * time.Second
	// sendTimeout is how long sending a message is retried. It is longer than a restart of mc-rcon
	// or the hub.
	sendTimeout = 30 * time.Second
)

// reply shows an answer. One that is for the asker alone is never shown to others
// instead, even if it cannot be delivered.
func (a *Agent) reply(ctx context.Context, q store.Question, r result) error {
	to := ""
	if r.private || a.Setup.ReplyTo == setup.ToAsker {
		to = q.Player.Name
	}
	for _, text := range chat.Messages(q.Player.Name, r.answer) {
		err := sendWithRetry(ctx, func() error { return a.Tools.Send(ctx, a.callerOf(q), to, text) })
		if proto.CodeOf(err) == proto.NotFound && to != "" {
			return nil // The player has left.
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// tell shows the asker one of the agent's own lines.
func (a *Agent) tell(ctx context.Context, q store.Question, line string) {
	a.logUntold(q.Player, sendWithRetry(ctx, func() error { return a.whisper(ctx, q, line) }))
}

// tellOnce is like tell, but does not retry. It is for lines that are not worth waiting for.
func (a *Agent) tellOnce(ctx context.Context, q store.Question, line string) {
	ctx, cancel := context.WithTimeout(ctx, tellTimeout)
	defer cancel()
	a.logUntold(q.Player, a.whisper(ctx, q, line))
}

// whisper sends a line to the asker. It goes to everyone if the name turns out to be a
// nickname, so it must hold nothing private.
func (a *Agent) whisper(ctx context.Context, q store.Question, line string) error {
	p, caller := q.Player, a.callerOf(q)
	text := chat.Messages(p.Name, []string{line})[0]
	if p.HasAccount() {
		if err := a.Tools.Send(ctx, caller, p.Name, text); p.Verified || proto.CodeOf(err) != proto.NotFound {
			return err
		}
	}
	return a.Tools.Send(ctx, caller, "", text)
}

func (a *Agent) logUntold(p player.Player, err error) {
	if err != nil {
		a.Logger.Debug("a line did not reach a player", "player", p.String(), "error", err)
	}
}

// sendWithRetry calls send, and retries for up to sendTimeout while the error says that nothing was
// sent.
func sendWithRetry(ctx context.Context, send func() error) error {
	giveUp := time.Now().Add(sendTimeout)
	return retries.Do(ctx, func() error {
		err := send()
		code := proto.CodeOf(err)
		if unsent := code == proto.Unavailable || code == proto.Busy; !unsent || time.Now().After(giveUp) {
			return retry.Permanent(err)
		}
		return err
	})
}

// showThinking tells the player if the answer is slow. stop waits for that
// line, so that it never follows the answer.
func (a *Agent) showThinking(ctx context.Context, q store.Question) (stop func()) {
	sent := make(chan struct{})
	timer := time.AfterFunc(thinkingAfter, func() {
		defer close(sent)
		a.tellOnce(ctx, q, thinkingLine)
	})
	return func() {
		if !timer.Stop() {
			<-sent
		}
	}
}
