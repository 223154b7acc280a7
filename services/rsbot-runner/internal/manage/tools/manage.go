package tools

import (
	"cmp"
	"context"
	"strings"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/manage/fleet"
)

// named is the argument that names an avatar.
type named struct {
	Avatar string `json:"avatar"`
}

// name returns the name in lower case, so that the spelling that the game shows works too.
func (n named) name() string { return strings.ToLower(strings.TrimSpace(n.Avatar)) }

func (t tools) create(ctx context.Context, r request, in fleet.NewAvatar) (avatar.Avatar, error) {
	in.Owner = cmp.Or(in.Owner, r.Owner, wire.OperatorOwner)
	if !r.scope.Covers(in.Owner) {
		return avatar.Avatar{}, spoke.Errorf(spoke.Forbidden, "this token makes avatars only for %s: leave out owner", r.Owner)
	}
	if err := t.fleet.Store.AddOwner(ctx, in.Owner); err != nil {
		return avatar.Avatar{}, err
	}
	return t.fleet.Create(ctx, r.scope, in)
}

// starting is the arguments of start_avatar.
type starting struct {
	named
	fleet.Model
}

func (t tools) start(ctx context.Context, r request, in starting) (avatar.Avatar, error) {
	if in.Model != (fleet.Model{}) {
		if err := t.fleet.SetModel(ctx, r.scope, in.name(), in.Model); err != nil {
			return avatar.Avatar{}, err
		}
	}
	return t.fleet.Start(ctx, r.scope, in.name())
}

func (t tools) stop(ctx context.Context, r request, in named) (avatar.Avatar, error) {
	return t.fleet.Stop(ctx, r.scope, in.name())
}

type deletion struct {
	Deleted string `json:"deleted"`
}

func (t tools) delete(ctx context.Context, r request, in named) (deletion, error) {
	return deletion{in.name()}, t.fleet.Delete(ctx, r.scope, in.name())
}

type direction struct {
	named
	Direction string `json:"direction"`
}

func (t tools) direct(ctx context.Context, r request, in direction) (avatar.Avatar, error) {
	return t.fleet.Direct(ctx, r.scope, in.name(), in.Direction)
}
