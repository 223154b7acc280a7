// Package fleet carries out what people ask of avatars: it creates, starts, stops, directs and watches them. The
// tools and the portal share it.
//
// A change is written to the store and then announced on the relay, and the runner that plays the avatar acts on
// it. So it does not matter which runner a request reaches.
package fleet

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/video"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/engine"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/relay"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

const (
	// MaxDirection is the maximum length of a direction, in characters.
	MaxDirection = 4000
	// stopTimeout is how long Stop waits for the character to log out.
	stopTimeout = 20 * time.Second
)

// Fleet manages the avatars of all runners. It is safe for concurrent use.
type Fleet struct {
	Store *store.Store
	Relay relay.Relay
	// AvatarsPerOwner is how many avatars one owner can have.
	AvatarsPerOwner int
	// OnChange, if set, is told whose avatar has been changed.
	OnChange func(owner string)
	// FindProgram, if set, looks for a program on this runner, so that the default engine is one that is installed.
	FindProgram func(name string) (path string, err error)

	videos video.Cache
}

// NewAvatar describes an avatar to create. Only Name and Owner are required. It is also the arguments of create_avatar.
type NewAvatar struct {
	Name  string `json:"avatar"`
	Owner string `json:"owner"`
	Model
	Direction string `json:"direction"`
}

// Model selects an avatar's engine, provider and language model. Engine and Provider default to
// what the owner's credentials allow, and Name to the provider's default model.
type Model struct {
	Engine   avatar.Engine   `json:"engine"`
	Provider avatar.Provider `json:"provider"`
	Name     string          `json:"model"`
}

// Create makes a stopped avatar.
func (f *Fleet) Create(ctx context.Context, sc store.Scope, want NewAvatar) (avatar.Avatar, error) {
	a := avatar.Avatar{Name: strings.ToLower(strings.TrimSpace(want.Name)), Owner: want.Owner}
	err := avatar.CheckName(a.Name)
	if err != nil {
		return avatar.Avatar{}, err
	}
	if a.Direction, err = checkDirection(want.Direction); err != nil {
		return avatar.Avatar{}, err
	}
	if err := f.chooseModel(ctx, sc, &a, want.Model); err != nil {
		return avatar.Avatar{}, err
	}
	if err := f.Store.CreateAvatar(ctx, sc, a, f.AvatarsPerOwner); err != nil {
		return avatar.Avatar{}, err
	}
	return f.changed(ctx, sc, a.Name)
}

// chooseModel checks what was asked for, fills in its defaults, and sets it in a.
func (f *Fleet) chooseModel(ctx context.Context, sc store.Scope, a *avatar.Avatar, want Model) error {
	stored, err := f.Store.Credentials(ctx, sc, a.Owner)
	if err != nil {
		return err
	}
	if a.Engine, a.Provider, err = choose(want, f.Engines(), stored); err != nil {
		return err
	}
	if a.Model = cmp.Or(strings.TrimSpace(want.Name), engine.DefaultModel(a.Provider)); a.Model == "" {
		return proto.Errorf(proto.InvalidArguments, "name the model: Waygate cannot know which ones an OpenAI-compatible server has")
	}
	return engine.CheckModel(a.Model)
}

// SetModel changes an avatar's engine, provider or model, and keeps everything else. A running
// avatar is stopped for the change, and started again. An empty field of want keeps its current
// value, if that is compatible with the other fields.
func (f *Fleet) SetModel(ctx context.Context, sc store.Scope, name string, want Model) error {
	was, err := f.Store.Avatar(ctx, sc, name)
	if err != nil {
		return err
	}
	if want.Provider == "" && slices.Contains(cmp.Or(want.Engine, was.Engine).Providers(), was.Provider) {
		want.Provider = was.Provider
	}
	if want.Engine == "" && slices.Contains(was.Engine.Providers(), want.Provider) {
		want.Engine = was.Engine
	}
	if want.Name == "" && want.Provider == was.Provider {
		want.Name = was.Model
	}
	next := was.Avatar
	if err := f.chooseModel(ctx, sc, &next, want); err != nil || next == was.Avatar {
		return err
	}
	if was.Enabled {
		// Check the credential before stopping the avatar, which could not start again without one.
		if err := f.checkCredential(ctx, sc, next); err != nil {
			return err
		}
	}
	if _, err = f.Stop(ctx, sc, name); err == nil {
		err = f.Store.SetModel(ctx, sc, next)
	}
	if was.Enabled {
		err = errors.Join(err, f.Store.Enable(context.WithoutCancel(ctx), sc, name, true))
	}
	f.announce(name)
	f.tellOwner(was.Owner)
	return err
}

// Engines returns the engines, with the default first. One that this runner lacks stays in the list, since
// another runner may have it.
func (f *Fleet) Engines() []avatar.Engine {
	isInstalled := func(e avatar.Engine) bool {
		_, err := f.FindProgram(engine.For(e).Program)
		return err == nil
	}
	if f.FindProgram != nil && !isInstalled(avatar.OpenCode) && isInstalled(avatar.ClaudeCode) {
		return []avatar.Engine{avatar.ClaudeCode, avatar.OpenCode}
	}
	return []avatar.Engine{avatar.OpenCode, avatar.ClaudeCode}
}

// choose returns the first engine and provider that fit what was asked, and prefers one with a credential.
func choose(want Model, engines []avatar.Engine, stored []store.StoredCredential) (chosen avatar.Engine, provider avatar.Provider, err error) {
	for _, e := range engines {
		for _, p := range e.Providers() {
			if cmp.Or(want.Engine, e) != e || cmp.Or(want.Provider, p) != p {
				continue
			}
			if hasCredential(stored, p) {
				return e, p, nil
			}
			if chosen == "" {
				chosen, provider = e, p
			}
		}
	}
	if chosen == "" {
		err = proto.Errorf(proto.InvalidArguments, "the engine %.40q cannot use the provider %.40q: opencode takes anthropic or openai, and claude-code takes anthropic or claude-plan", want.Engine, want.Provider)
	}
	return chosen, provider, err
}

func hasCredential(stored []store.StoredCredential, provider avatar.Provider) bool {
	return slices.ContainsFunc(stored, func(c store.StoredCredential) bool { return c.Provider == provider })
}

// checkCredential returns an error unless an avatar's owner has a credential for its provider.
func (f *Fleet) checkCredential(ctx context.Context, sc store.Scope, a avatar.Avatar) error {
	stored, err := f.Store.Credentials(ctx, sc, a.Owner)
	if err == nil && !hasCredential(stored, a.Provider) {
		return store.NoCredential(a.Provider)
	}
	return err
}

func checkDirection(direction string) (string, error) {
	direction = strings.TrimSpace(strings.ReplaceAll(direction, "\r\n", "\n"))
	if length := utf8.RuneCountInString(direction); length > MaxDirection {
		return "", proto.Errorf(proto.TooLarge, "the direction has %d characters: shorten it to %d", length, MaxDirection)
	}
	return direction, nil
}

// Start queues an avatar for a runner. It keeps running, across restarts, until it is stopped.
func (f *Fleet) Start(ctx context.Context, sc store.Scope, name string) (avatar.Avatar, error) {
	a, err := f.Store.Avatar(ctx, sc, name)
	if err != nil {
		return avatar.Avatar{}, err
	}
	if a.Suspended {
		return avatar.Avatar{}, proto.Errorf(proto.Forbidden, "the operator has suspended %s or its owner", name)
	}
	if err := f.checkCredential(ctx, sc, a.Avatar); err != nil {
		return avatar.Avatar{}, err
	}
	return f.enable(ctx, sc, name, true)
}

func (f *Fleet) enable(ctx context.Context, sc store.Scope, name string, enabled bool) (avatar.Avatar, error) {
	if err := f.Store.Enable(ctx, sc, name, enabled); err != nil {
		return avatar.Avatar{}, err
	}
	return f.changed(ctx, sc, name)
}

// Stop ends an avatar's turn and logs its character out. If that takes long, it returns while the state is still Stopping.
func (f *Fleet) Stop(ctx context.Context, sc store.Scope, name string) (avatar.Avatar, error) {
	a, err := f.enable(ctx, sc, name, false)
	giveUp := time.Now().Add(stopTimeout)
	for err == nil && a.State == avatar.Stopping && time.Now().Before(giveUp) && pause.For(ctx, 100*time.Millisecond) == nil {
		a, err = f.readBack(ctx, sc, name)
	}
	return a, err
}

// Delete stops an avatar, and removes it with its workspace and history.
func (f *Fleet) Delete(ctx context.Context, sc store.Scope, name string) error {
	a, err := f.Stop(ctx, sc, name)
	if err != nil {
		return err
	}
	err = f.Store.DeleteAvatar(ctx, sc, name)
	switch {
	case err == nil:
		f.announce(name)
		f.tellOwner(a.Owner)
	case proto.CodeOf(err) == proto.Unavailable || ctx.Err() != nil:
		err = proto.Errorf(proto.OutcomeUnknown, "%s was told to stop, but may not have been deleted: try again", name)
	}
	return err
}

// Direct replaces the owner's direction, which reaches the next turn. Empty leaves the agent to choose.
func (f *Fleet) Direct(ctx context.Context, sc store.Scope, name, direction string) (avatar.Avatar, error) {
	direction, err := checkDirection(direction)
	if err != nil {
		return avatar.Avatar{}, err
	}
	if err := f.Store.Direct(ctx, sc, name, direction); err != nil {
		return avatar.Avatar{}, err
	}
	a, err := f.changed(ctx, sc, name)
	if err == nil {
		a.Direction = direction // Another call may have set its own before the avatar was read back.
	}
	return a, err
}

// Redirect is like Direct, but returns store.ErrRedirected unless the direction still equals was.
func (f *Fleet) Redirect(ctx context.Context, sc store.Scope, name, was, direction string) error {
	direction, err := checkDirection(direction)
	if err == nil {
		err = f.Store.Redirect(ctx, sc, name, was, direction)
	}
	if err == nil {
		_, err = f.changed(ctx, sc, name)
	}
	return err
}

// changed announces a change to an avatar, and returns the avatar as it now is.
func (f *Fleet) changed(ctx context.Context, sc store.Scope, name string) (avatar.Avatar, error) {
	f.announce(name)
	a, err := f.readBack(ctx, sc, name)
	if err == nil {
		f.tellOwner(a.Owner)
	}
	return a, err
}

// readBack reads an avatar after a change to it. If the database fails, the code is OutcomeUnknown, because
// Unavailable would say that nothing was done.
func (f *Fleet) readBack(ctx context.Context, sc store.Scope, name string) (avatar.Avatar, error) {
	a, err := f.Store.Avatar(ctx, sc, name)
	if store.Unreachable(err) || (err != nil && ctx.Err() != nil) {
		err = proto.Errorf(proto.OutcomeUnknown, "the change to %s was made, but how it stands now cannot be read: look again shortly", name)
	}
	return a.Avatar, err
}

// announce tells the runners and an avatar's viewers that it has changed.
func (f *Fleet) announce(name string) {
	f.Relay.Wake()
	f.Relay.Announce(name)
}

func (f *Fleet) tellOwner(owner string) {
	if f.OnChange != nil {
		f.OnChange(owner)
	}
}
