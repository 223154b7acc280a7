package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/agent/chat"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/agent/metrics"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/agent/toolset"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/llm"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/store"
)

const maxRequests = 12

// result is how a conversation ended.
type result struct {
	outcome metrics.Outcome
	// answer is the model's text, and notice is a line from the agent itself. Either may be empty.
	answer []string
	notice string
	// private keeps the answer from everyone but the asker.
	private bool
	// problem describes what went wrong, for the operator's log and status.
	problem error
	// forget keeps the exchange out of history.
	forget bool
}

// conversation is the tool loop of one question.
type conversation struct {
	*Agent
	asked    store.Question
	offer    toolset.Offer
	prompt   llm.Request // Its Messages are empty, and request fills them in.
	history  store.History
	question llm.Message
	// steps holds whole pairs: the model's tool calls, then their results.
	steps []llm.Message
	// addressable is false if a message cannot be sent to the asker alone. The model
	// is then shown nothing private.
	addressable bool
	// sawPrivate is set once private notes or a private result are shown to the model.
	sawPrivate bool
	// approved is the call that the conversation goes on from, if there is one.
	approved *approvedCall

	requests, toolCalls, resultBytes int
}

// converse gets an answer, and adds the exchange to the player's history. With an
// approved call, it goes on with the question that led to that call.
func (a *Agent) converse(ctx context.Context, q store.Question, approved *approvedCall) result {
	limited, cancel := context.WithTimeout(ctx, a.Setup.Timeout)
	defer cancel()
	caller := a.callerOf(q)
	c := &conversation{
		Agent: a, asked: q, offer: a.Tools.For(caller), addressable: a.canAddress(limited, q),
		question: llm.FromPlayer("<" + q.Player.Name + "> " + q.Text),
	}
	if approved != nil {
		c.resume(approved)
	}
	c.writePrompt(caller)
	keepsHistory := c.loadHistory(ctx, caller)

	r := c.run(limited)
	r.private = c.isPrivate()

	// A question that failed is kept if it ran tools, so that the model knows what it has done.
	if keepsHistory && ctx.Err() == nil && !r.forget && len(r.answer)+len(c.steps) > 0 {
		said := strings.TrimSpace(strings.Join(r.answer, "\n") + "\n" + r.notice)
		history := store.History{Exchanges: append(c.history.Exchanges, store.NewExchange(c.question, c.steps, said)), Private: r.private}
		if err := a.Store.SaveHistory(ctx, caller, history, a.Setup.MaxContext); err != nil {
			a.recordError(fmt.Errorf("cannot save a player's history: %w", err))
		}
	}
	return r
}

// loadHistory reads the asker's history. It reports false if the stored history cannot be used, and so must not be replaced either.
func (c *conversation) loadHistory(ctx context.Context, caller proto.Principal) bool {
	history, err := c.Store.History(ctx, caller, c.Setup.MaxContext)
	if err != nil {
		c.recordError(fmt.Errorf("answering without history: %w", err))
		return false
	}
	if history.Private && !c.addressable {
		return false
	}
	c.history = history
	return true
}

// run lets the model call tools until it gives an answer or reaches a limit.
func (c *conversation) run(ctx context.Context) result {
	// A model may give its answer beside a last tool call, and then say nothing more.
	said := ""
	for c.requests < maxRequests {
		reply, err := c.ask(ctx)
		if err != nil {
			return c.failure(err)
		}
		switch reply.Ending {
		case llm.Refused:
			c.Metrics.Refusal(metrics.Model)
			// The exchange stays out of history, where it would get the next question refused too.
			return result{outcome: metrics.Refused, notice: refusedLine, forget: true, problem: errors.New("the model refused a question")}
		case llm.CutOff:
			// None of its tool calls is run or kept: half a command may still be a valid one.
			return result{
				outcome: metrics.Failed, answer: chat.Plain(reply.Text()), notice: cutOffLine,
				problem: fmt.Errorf("an answer was cut off (%s). If that happens often, raise AI_MAX_TOKENS, which is %d.", reply.StopReason, c.Setup.MaxTokens),
			}
		}
		said = cmp.Or(reply.Text(), said)
		calls := reply.Only(llm.ToolUse)
		if len(calls) == 0 {
			return finished(chat.Plain(said))
		}
		c.steps = append(c.steps, reply.Message)
		c.steps = append(c.steps, c.runTools(ctx, calls))
	}
	return result{outcome: metrics.Failed, notice: tooLongLine, problem: fmt.Errorf("a question was stopped after %d rounds of tools", maxRequests)}
}

func finished(answer []string) result {
	if len(answer) == 0 {
		return result{outcome: metrics.Failed, notice: silentLine, problem: errors.New("the model ended its turn without any text")}
	}
	return result{outcome: metrics.Answered, answer: answer}
}

// ask gets the model's next turn. It drops a history that the API rejects, as after a change of model or when
// it outgrows the context. Otherwise the player would never be answered again.
func (c *conversation) ask(ctx context.Context) (llm.Reply, error) {
	reply, err := c.send(ctx)
	if failed, ok := errors.AsType[modelError](err); ok && failed.failure == llm.Rejected && len(c.history.Exchanges) > 0 && len(c.steps) == 0 {
		c.Logger.Warn("the model API rejected a request, so trying without history", "error", failed.cause)
		c.history = store.History{}
		return c.send(ctx)
	}
	return reply, err
}

// request returns the conversation so far, after the given history.
func (c *conversation) request(history []store.Exchange) llm.Call {
	request := c.prompt
	request.Messages = slices.Concat(slices.Concat(history...), []llm.Message{c.question}, c.steps)
	return c.model.Prepare(request)
}

// send makes one request within the budget, with as much of the latest history as the model's context holds.
func (c *conversation) send(ctx context.Context) (llm.Reply, error) {
	request := c.request(c.history.Exchanges)
	for kept := c.history.Exchanges; len(kept) > 0 && request.Room() < 0; {
		kept = kept[1:]
		request = c.request(kept)
	}
	now, err := c.Store.Now(ctx)
	if err != nil {
		return llm.Reply{}, c.timedOutOr(ctx, err)
	}
	reservation := store.Reservation{At: now, Player: c.asked.Player, Tokens: request.Estimate(), NewQuestion: c.requests == 0}
	if err := c.Store.Reserve(ctx, reservation, store.BudgetOf(c.Setup)); err != nil {
		return llm.Reply{}, c.timedOutOr(ctx, err)
	}
	c.requests++
	reply, err := request.Send(ctx)
	// The reservation is replaced with the real usage, unless the request was abandoned. The API
	// may still bill an abandoned request.
	if ctx.Err() == nil || err == nil {
		c.settle(context.WithoutCancel(ctx), reservation, reply.Usage)
	}
	if err != nil {
		err = c.modelError(llm.Diagnose(err), err)
	}
	c.setModelError(err)
	return reply, err
}

func (c *conversation) settle(ctx context.Context, reservation store.Reservation, used llm.Usage) {
	c.Metrics.Tokens(used.Input, used.Output, used.CacheRead, used.CacheWrite)
	total, err := c.Store.Settle(ctx, reservation, used.Charge())
	if err != nil {
		c.Logger.Warn("cannot record the tokens used, so the estimate stands", "error", err)
		return
	}
	c.Metrics.BudgetUsed.Set(float64(total))
}

func (c *conversation) failure(err error) result {
	if failed, ok := errors.AsType[modelError](err); ok {
		return result{outcome: metrics.Failed, notice: failed.failure.Line, problem: err}
	}
	switch {
	case errors.Is(err, store.ErrOverBudget):
		return c.overspent(err, metrics.Budget, budgetLine, "AI_DAILY_TOKENS")
	case errors.Is(err, store.ErrOverShare):
		return c.overspent(err, metrics.Share, shareLine, "AI_PLAYER_SHARE")
	case errors.Is(err, store.ErrOverUnverifiedShare):
		return c.overspent(err, metrics.Share, unverifiedShareLine, "AI_PLAYER_SHARE above 50")
	}
	return result{outcome: metrics.Failed, notice: noHubLine, problem: err}
}

// overspent refuses a question, and tells the operator which setting to raise.
func (c *conversation) overspent(err error, reason metrics.Reason, notice, setting string) result {
	c.Metrics.Refusal(reason)
	return result{outcome: metrics.Refused, notice: notice, problem: fmt.Errorf("%w. Raise %s, or wait until midnight UTC.", err, setting)}
}

// modelError is a request that the model did not answer.
type modelError struct {
	failure llm.Failure
	cause   error
	fix     string
}

func (c *conversation) modelError(failure llm.Failure, cause error) error {
	return modelError{failure, cause, failure.Fix(c.Setup)}
}

func (e modelError) Error() string {
	return fmt.Sprintf("the model did not answer: %.500s. %s", e.cause, e.fix)
}

// timedOutOr returns a time-out if the question's time has run out, and otherwise err.
// The hub is then not blamed for time that the tools used up.
func (c *conversation) timedOutOr(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return c.modelError(llm.TimedOut, ctx.Err())
	}
	return err
}
