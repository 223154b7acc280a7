package portal

import (
	"context"
	"errors"
	"time"

	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/services/rsbot-runner/internal/portal/discord"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

// guildRetry is how long to wait after Discord could not say which guilds someone is in.
const guildRetry = 10 * time.Minute

// enforceAccess shuts out the owners who have been suspended, or whom Discord's allow-list no longer admits,
// until ctx ends. Their avatars and MCP tokens need no session, so they would otherwise go on working. It
// also passes operators' actions on to the audit log.
func (p *Portal) enforceAccess(ctx context.Context) {
	lastFailure := ""
	for more := true; more; more = pause.For(ctx, p.recheck) == nil {
		err := errors.Join(p.enforceAllowList(ctx), p.fleet.ShutOut(ctx), p.fleet.ForwardAudit(ctx))
		switch {
		case err == nil:
			lastFailure = ""
		case !store.Unreachable(err) && ctx.Err() == nil && err.Error() != lastFailure:
			p.logger.Warn("could not yet check owners' access, or record operators' actions", "error", err)
			lastFailure = err.Error()
		}
	}
}

// enforceAllowList bars the owners whom the allow-list no longer admits. A runner without
// Discord settings does nothing here, since another runner may have them.
func (p *Portal) enforceAllowList(ctx context.Context) error {
	if p.discord == nil {
		return nil
	}
	// The list changes only at a restart, so one complete pass is enough.
	if !p.listApplied {
		admissions, err := p.store.Admissions(ctx)
		for _, admitted := range admissions {
			if !p.settings.Discord.Admits(admitted.DiscordID, admitted.Guilds) {
				err = errors.Join(err, p.bar(ctx, admitted.Owner, "they are not on the allow-list"))
			}
		}
		if p.listApplied = err == nil; err != nil {
			return err
		}
	}
	checks, err := p.store.TakeGuildChecks(ctx, guildRetry)
	for _, check := range checks {
		err = errors.Join(err, p.checkGuilds(ctx, check))
	}
	return err
}

// checkGuilds asks Discord whether an owner is still in an allowed guild. While Discord does not answer, nobody is barred.
func (p *Portal) checkGuilds(ctx context.Context, check store.GuildCheck) error {
	if p.settings.Discord.Admits(check.DiscordID, nil) {
		return p.store.SetDiscordToken(ctx, check.Owner, "") // They have been allowed by their id since.
	}
	// Once Discord has replaced the token, the new one must be saved, even if the runner is stopping.
	ctx = context.WithoutCancel(ctx)
	guilds, next, err := p.discord.Guilds(ctx, check.RefreshToken)
	switch {
	case errors.Is(err, discord.ErrRevoked):
		return p.bar(ctx, check.Owner, "they have taken back the portal's access on Discord")
	case err != nil && next != "":
		return errors.Join(err, p.store.SetDiscordToken(ctx, check.Owner, next))
	case err != nil:
		return err
	case !p.settings.Discord.Admits(check.DiscordID, guilds):
		p.discord.Revoke(ctx, next)
		return p.bar(ctx, check.Owner, "they are in no allowed guild")
	}
	return p.store.RecordAdmission(ctx, check.Owner, guilds, next)
}

func (p *Portal) bar(ctx context.Context, owner, reason string) error {
	err := p.store.Bar(ctx, owner)
	if err == nil {
		p.logger.Info("shut out an owner", "owner", owner, "reason", reason)
	}
	return err
}
