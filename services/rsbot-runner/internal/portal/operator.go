package portal

import (
	"cmp"
	"slices"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

type operatorView struct {
	Owners            []ownerView
	Offered, Declined []store.Script
}

type ownerView struct {
	store.Owner
	Avatars []store.Avatar
}

func (p *Portal) showOperator(v *request) error {
	ctx, scope := v.context(), v.viewer.scope()
	everyone, err := p.store.Owners(ctx, scope)
	if err != nil {
		return err
	}
	avatars, err := p.store.Avatars(ctx, scope)
	if err != nil {
		return err
	}
	scripts, err := p.store.Scripts(ctx, scope)
	if err != nil {
		return err
	}
	avatarsOf := map[string][]store.Avatar{}
	for _, a := range avatars {
		avatarsOf[a.Owner] = append(avatarsOf[a.Owner], a)
	}
	var view operatorView
	for _, owner := range everyone {
		owner.Operator = p.isOperator(owner)
		owner.GuildsUnread = owner.GuildsUnread && !p.settings.Discord.Admits(owner.DiscordID, nil)
		view.Owners = append(view.Owners, ownerView{owner, avatarsOf[owner.Name]})
	}
	for _, script := range scripts {
		switch script.Review {
		case store.Offered:
			view.Offered = append(view.Offered, script)
		case store.Rejected, store.Withdrawn:
			view.Declined = append(view.Declined, script)
		}
	}
	return render(v, "operator", "Operator", view)
}

// isOperator reports whether the command line or DISCORD_OPERATORS has made an owner an operator.
func (p *Portal) isOperator(owner store.Owner) bool {
	return owner.Operator || slices.Contains(p.settings.Discord.Operators, owner.DiscordID)
}

func (p *Portal) suspendOwner(suspended bool) handler {
	return func(v *request) error {
		owner := v.r.PathValue("owner")
		if owner == v.viewer.Owner {
			return p.refuse(v, "suspend", proto.Errorf(proto.Conflict, "You cannot suspend yourself."), p.showOperator)
		}
		found, err := p.store.Owner(v.context(), v.viewer.scope(), owner)
		if err != nil {
			return p.refuse(v, "suspend", err, p.showOperator)
		}
		if suspended && p.isOperator(found) && !v.isConfirmed() {
			return askFirst(v, "Suspend the operator "+cmp.Or(found.DisplayName, owner)+"?", "They are signed out, their avatars stop, and their tokens are revoked for good.", "Suspend")
		}
		err = p.store.SuspendOwner(v.context(), v.viewer.scope(), owner, suspended)
		return p.finish(v, "suspend", err, p.showOperator, "/operator#owner-"+owner)
	}
}

func (p *Portal) suspendAvatar(suspended bool) handler {
	return func(v *request) error {
		err := p.store.SuspendAvatar(v.context(), v.viewer.scope(), v.avatarName(), suspended)
		return p.finish(v, "suspend", err, p.showOperator, "/operator")
	}
}
