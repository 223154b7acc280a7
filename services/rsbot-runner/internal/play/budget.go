package play

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/modelproxy"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

// shortLimit is the longest rate limit that an engine is left to wait out by itself.
const shortLimit = time.Minute

// Requests that are given up without any answer are not charged to the budget, though a provider may bill
// them. These limits keep code in the sandbox from running up a bill by hanging up early.
const (
	// maxUnanswered is how many unanswered requests end a turn. It is also how many may come in
	// quick succession over several turns.
	maxUnanswered = 3
	// unansweredEvery is the least average time between unanswered requests, once maxUnanswered
	// have been made.
	unansweredEvery = 10 * time.Minute
)

var (
	errOverBudget    = errors.New("the owner's daily budget is spent")
	errUnanswered    = errors.New("the model provider does not answer")
	errNewCredential = errors.New("the owner's credential has changed")
)

// refusedError is a provider's refusal as the proxy saw it, which code in the sandbox cannot forge.
type refusedError struct{ avatar.Fault }

func (e *refusedError) Error() string { return e.Message }

// modelProxy returns the handler through which this turn's engine reaches the model.
func (t *turn) modelProxy() *modelproxy.Proxy {
	a := t.agent
	cfg := modelproxy.Config{
		Credential: t.secrets.Credential, Model: a.avatar.Model, Prices: a.Setup.Prices, AnthropicURL: a.Setup.AnthropicURL, Logger: a.Logger,
		Admit: t.admit, Record: t.charge, OnRefusal: t.refused, OnActivity: func() { t.activity.Add(1) },
	}
	if a.avatar.Provider == avatar.OpenAI {
		cfg.Transport = a.OwnerTransport
	}
	return modelproxy.New(cfg)
}

// admit is asked before each model request. It ends the turn if the budget is spent, or the credential was
// replaced or removed.
func (t *turn) admit(ctx context.Context) error {
	over, err := queryWithRetry(ctx, t.agent.overBudget)
	switch {
	case err != nil:
	case over:
		err = errOverBudget
	case t.agent.credentialChanged(ctx, t.secrets):
		err = errNewCredential
	}
	// Abort the turn with the real cause, because the engine would report any refusal as an account
	// with no credit.
	if err != nil && ctx.Err() == nil {
		t.abort(err)
	}
	return err
}

// overBudget reports whether the owner has spent today's budget. It fails while earlier spend cannot be recorded,
// so that none goes uncounted.
func (p *Player) overBudget(ctx context.Context) (bool, error) {
	if err := p.SpendQueue.flushAvatar(ctx, p.claim); err != nil {
		return false, err
	}
	owner, err := p.Store.Owner(ctx, store.Of(p.avatar.Owner), p.avatar.Owner)
	return owner.SpentToday >= owner.DailyBudget, err
}

// credentialChanged reports whether the owner has replaced or removed the credential in was.
func (p *Player) credentialChanged(ctx context.Context, was store.Secrets) bool {
	now, err := queryWithRetry(ctx, p.claim.Secrets)
	return ctx.Err() == nil && (err != nil || !reflect.DeepEqual(now.Credential, was.Credential))
}

// charge records what a model request cost.
func (t *turn) charge(ctx context.Context, used avatar.Usage) {
	a := t.agent
	t.cost.Add(int64(used.Cost))
	if used.Output > 0 { // The meter counts at least one output token for any answer, even a free one.
		t.reachedModel.Store(true)
	} else if t.unanswered.Add(1) >= maxUnanswered {
		t.abort(errUnanswered)
	}
	a.Report.Usage(a.avatar.Provider, used)
	a.SpendQueue.add(a.claim, used)
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	if err := a.SpendQueue.flushAvatar(ctx, a.claim); err != nil {
		a.Logger.Warn("cannot yet record what a model request cost", "dollars", used.Cost.Dollars(), "error", err)
	}
}

// refused ends the turn when the provider refuses a request, unless that is for a short rate limit.
func (t *turn) refused(r avatar.Fault) {
	if r.Kind != avatar.RateLimited || time.Until(r.Until) > shortLimit {
		t.abort(&refusedError{r})
	}
}
