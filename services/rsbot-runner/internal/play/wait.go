package play

import (
	"context"
	"time"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

// pollInterval is how often a waiting agent checks the database for a change that nobody announced.
const pollInterval = 3 * time.Second

// awaitTurn waits until the owner has budget left, and the character is logged in.
func (a *agent) awaitTurn(ctx context.Context) error {
	for {
		over, err := queryWithRetry(ctx, a.overBudget)
		if err != nil {
			return err
		}
		if !over {
			break
		}
		const day = 24 * time.Hour
		a.setStatus(avatar.Status{State: avatar.Waiting, Reason: "the daily budget is spent", Resumes: time.Now().UTC().Truncate(day).Add(day), Remedy: avatar.FixBudget})
		if err := a.sleep(ctx, pollInterval); err != nil {
			return err
		}
	}

	client := a.character.Load().client
	usual, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	err := client.AwaitOnline(usual)
	if err != nil && ctx.Err() == nil {
		a.setStatus(avatar.Status{State: avatar.Waiting, Reason: "its character has not logged in yet"})
		err = client.AwaitOnline(ctx)
	}
	return err
}

// waitOut waits for the delay after a turn. It returns early if the owner changes the direction or
// the credential, as described at delay.
func (a *agent) waitOut(ctx context.Context, after *turn, r delay) error {
	if r.reason != "" {
		a.setStatus(avatar.Status{State: avatar.Waiting, Reason: r.reason, Resumes: r.until.UTC().Round(time.Second)})
	}
	for time.Now().Before(r.until) {
		now, err := queryWithRetry(ctx, a.claim.Avatar)
		if err != nil {
			return err
		}
		redirected := !r.forProvider && now.Direction != after.Direction
		if redirected || (r.reason != "" && a.credentialChanged(ctx, after.secrets)) {
			a.pacer.idle = 0
			return nil
		}
		if err := a.sleep(ctx, min(time.Until(r.until), pollInterval)); err != nil {
			return err
		}
	}
	return nil
}

// sleep returns when the limit has passed, the owner has changed something, or ctx has ended.
func (a *agent) sleep(ctx context.Context, limit time.Duration) error {
	select {
	case <-ctx.Done():
	case <-a.changed:
	case <-time.After(limit):
	}
	return ctx.Err()
}
