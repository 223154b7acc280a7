package portal

import (
	"cmp"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/secret"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/manage/fleet"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/engine"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

type avatarsView struct {
	Avatars []store.Avatar
	Setups  []engineChoice
}

// engineChoice is an engine with a provider that it can use. Offering them as one choice rules out the pairs that cannot work.
type engineChoice struct {
	Engine   avatar.Engine
	Provider avatar.Provider
}

func (s engineChoice) Value() string        { return string(s.Engine) + "/" + string(s.Provider) }
func (s engineChoice) DefaultModel() string { return engine.DefaultModel(s.Provider) }

// setupsFor returns the choices that some credentials allow, with the default first.
func (p *Portal) setupsFor(credentials []store.StoredCredential) []engineChoice {
	var setups []engineChoice
	for _, e := range p.fleet.Engines() {
		for _, credential := range credentials {
			if slices.Contains(e.Providers(), credential.Provider) {
				setups = append(setups, engineChoice{e, credential.Provider})
			}
		}
	}
	return setups
}

func avatarPath(name string) string { return "/avatars/" + name }

func (v *request) avatarName() string { return v.r.PathValue("avatar") }

// findAvatar returns the avatar that the path names. Another owner's avatar gives the same error as a missing one.
func (p *Portal) findAvatar(v *request) (store.Avatar, error) {
	found, err := p.store.Avatar(v.context(), v.viewer.scope(), v.avatarName())
	if proto.CodeOf(err) == proto.NotFound {
		return found, proto.Errorf(proto.NotFound, "You have no avatar of that name.")
	}
	return found, err
}

func (p *Portal) showAvatars(v *request) error {
	avatars, err := p.store.Avatars(v.context(), v.viewer.ownScope())
	if err != nil {
		return err
	}
	credentials, err := p.store.Credentials(v.context(), v.viewer.ownScope(), v.viewer.Owner)
	if err != nil {
		return err
	}
	return render(v, "avatars", "Your avatars", avatarsView{avatars, p.setupsFor(credentials)})
}

// model reads a form's choice of engine, provider and model.
func (v *request) model() fleet.Model {
	engineName, provider, _ := strings.Cut(v.field("setup"), "/")
	return fleet.Model{Engine: avatar.Engine(engineName), Provider: avatar.Provider(provider), Name: v.field("model")}
}

func (p *Portal) changeModel(v *request) error {
	wanted := v.model()
	wanted.Name = cmp.Or(wanted.Name, engine.DefaultModel(wanted.Provider))
	err := p.fleet.SetModel(v.context(), v.viewer.scope(), v.avatarName(), wanted)
	return p.finish(v, "model", err, p.showAvatar, avatarPath(v.avatarName())+"?done=model")
}

func (p *Portal) createAvatar(v *request) error {
	wanted := fleet.NewAvatar{Name: v.field("name"), Owner: v.viewer.Owner, Direction: v.field("direction"), Model: v.model()}
	created, err := p.fleet.Create(v.context(), v.viewer.ownScope(), wanted)
	return p.finish(v, "create", err, p.showAvatars, avatarPath(created.Name)+"?done=created")
}

func (p *Portal) startAvatar(v *request) error {
	_, err := p.fleet.Start(v.context(), v.viewer.scope(), v.avatarName())
	return p.finish(v, "power", err, p.showAvatar, avatarPath(v.avatarName()))
}

func (p *Portal) stopAvatar(v *request) error {
	_, err := p.fleet.Stop(v.context(), v.viewer.scope(), v.avatarName())
	return p.finish(v, "power", err, p.showAvatar, avatarPath(v.avatarName()))
}

// directAvatar saves a direction. The form's field "was" is the digest of the direction that the
// form showed, so that a newer one is not overwritten unseen.
func (p *Portal) directAvatar(v *request) error {
	found, err := p.findAvatar(v)
	if err != nil {
		return err
	}
	typed := v.field("direction")
	if was := v.field("was"); was != "" && was != secret.Digest(found.Direction) && typed != found.Direction {
		err = store.ErrRedirected
	} else {
		err = p.fleet.Redirect(v.context(), v.viewer.scope(), found.Name, found.Direction, typed)
	}
	return p.finish(v, "direct", err, p.showAvatar, avatarPath(v.avatarName())+"?done=directed")
}

func (p *Portal) confirmDeletion(v *request) error {
	found, err := p.findAvatar(v)
	if err != nil {
		return err
	}
	return render(v, "delete", "Delete "+found.Name, found)
}

func (p *Portal) deleteAvatar(v *request) error {
	if !strings.EqualFold(v.field("confirm"), v.avatarName()) {
		return p.refuse(v, "delete", proto.Errorf(proto.InvalidArguments, "That is not its name, so nothing was deleted."), p.confirmDeletion)
	}
	err := p.fleet.Delete(v.context(), v.viewer.scope(), v.avatarName())
	return p.finish(v, "delete", err, p.confirmDeletion, "/?done=deleted")
}
