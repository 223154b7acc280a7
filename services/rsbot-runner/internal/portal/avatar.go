package portal

import (
	"errors"

	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

const (
	feedPage    = 100
	recentGoals = 4
	allGoals    = 50
)

type avatarView struct {
	Live     liveView
	Feed     []avatar.Entry
	Progress progressView
	Notes    notesView
	Setups   []engineChoice
	// Redirected is true if the typed direction was not saved, because someone else had changed the
	// direction meanwhile.
	Redirected bool
	// NeedsCredential is true if a form was refused because the viewer has no credential for the avatar.
	NeedsCredential bool
}

// liveView is the part of an avatar's page that is sent again whenever it changes.
type liveView struct {
	Viewer              *viewer
	Avatar              store.Avatar
	Goals, EarlierGoals []avatar.Goal
	Spend               []daySpend
}

func (p *Portal) live(v *request) (liveView, error) {
	found, err := p.findAvatar(v)
	if err != nil {
		return liveView{}, err
	}
	goals, err := p.store.Goals(v.context(), v.viewer.scope(), found.Name, allGoals)
	if err != nil {
		return liveView{}, err
	}
	spend, err := p.spend(v, found.Owner, found.Name)
	recent := min(len(goals), recentGoals)
	return liveView{Viewer: v.viewer, Avatar: found, Goals: goals[:recent], EarlierGoals: goals[recent:], Spend: spend}, err
}

func (p *Portal) showAvatar(v *request) (err error) {
	var view avatarView
	if view.Live, err = p.live(v); err != nil {
		return err
	}
	a := view.Live.Avatar
	if view.Feed, err = p.store.Feed(v.context(), v.viewer.scope(), a.Name, store.FeedQuery{Limit: feedPage}); err != nil {
		return err
	}
	if view.Progress, err = p.progress(v, a); err != nil {
		return err
	}
	if view.Notes, err = p.notes(v); err != nil {
		return err
	}
	credentials, err := p.store.Credentials(v.context(), v.viewer.scope(), a.Owner)
	if err != nil {
		return err
	}
	// The present choice is offered even if its credential has been removed.
	view.Setups = p.setupsFor(credentials)
	view.Setups = lists.AppendOnce(view.Setups, engineChoice{a.Engine, a.Provider})
	view.Redirected = v.refused != nil && errors.Is(v.refused.cause, store.ErrRedirected)
	view.NeedsCredential = v.refused != nil && proto.CodeOf(v.refused.cause) == proto.NotConfigured && a.Owner == v.viewer.Owner
	return render(v, "avatar", a.Name, view)
}
