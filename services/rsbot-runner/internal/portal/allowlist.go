package portal

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

// guildRetry is how long to wait after Discord could not say which guilds someone is in.
const guildRetry = 10 * time.Minute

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

// checkGuilds asks Discord which allowed guilds an owner is in, and bars them if the list no longer admits them.
// While Discord does not answer, nobody is barred.
func (p *Portal) checkGuilds(ctx context.Context, check store.GuildCheck) error {
	// Once Discord has replaced the token, the new one must be saved, even if the runner is stopping.
	ctx = context.WithoutCancel(ctx)
	guilds, next, err := p.discord.Guilds(ctx, check.RefreshToken)
	reason := "they are in no allowed guild"
	switch {
	case errors.Is(err, errRevoked):
		reason = "they have taken back the portal's access on Discord"
	case err != nil && next != "":
		return errors.Join(err, p.store.SetDiscordToken(ctx, check.Owner, next))
	case err != nil:
		return err
	default:
		next = p.keepIfMember(ctx, guilds, next)
	}
	if !p.settings.Discord.Admits(check.DiscordID, guilds) {
		return p.bar(ctx, check.Owner, reason)
	}
	return p.store.RecordAdmission(ctx, check.Owner, guilds, next)
}

// keepIfMember returns the refresh token of someone who is in an allowed guild, since it is needed to learn when
// they leave. It revokes anyone else's, and returns "".
func (p *Portal) keepIfMember(ctx context.Context, guilds []string, refreshToken string) string {
	if len(guilds) > 0 {
		return refreshToken
	}
	p.discord.Revoke(ctx, refreshToken)
	return ""
}

// barIfAdmitted bars the owner with a Discord id, if it was the allow-list that last let them in. Someone who has
// been invited by a link since then keeps their access.
func (p *Portal) barIfAdmitted(ctx context.Context, discordID string) error {
	admissions, err := p.store.Admissions(ctx)
	if i := slices.IndexFunc(admissions, func(a store.Admission) bool { return a.DiscordID == discordID }); i >= 0 {
		return p.bar(ctx, admissions[i].Owner, "their sign-in was refused")
	}
	return err
}

func (p *Portal) bar(ctx context.Context, owner, reason string) error {
	err := p.store.Bar(ctx, owner)
	if err == nil {
		p.logger.Info("shut out an owner", "owner", owner, "reason", reason)
	}
	return err
}
