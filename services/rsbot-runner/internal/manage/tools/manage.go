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

// operatorOwner owns the avatars that are made with a token that names no owner.
const operatorOwner = wire.OperatorOwner

// named is the argument that names an avatar.
type named struct {
	Avatar string `json:"avatar"`
}

// name returns the name in lower case, so that the spelling that the game shows works too.
func (n named) name() string { return strings.ToLower(strings.TrimSpace(n.Avatar)) }

// creation is the arguments of create_avatar.
type creation struct {
	named
	Owner string `json:"owner"`
	modelChoice
	Direction string `json:"direction"`
}

// modelChoice holds the arguments that select an avatar's engine, provider and model.
type modelChoice struct {
	Engine   avatar.Engine   `json:"engine"`
	Provider avatar.Provider `json:"provider"`
	Name     string          `json:"model"`
}

func (t tools) create(ctx context.Context, r request, in creation) (avatar.Avatar, error) {
	owner := cmp.Or(in.Owner, r.Owner, operatorOwner)
	if !r.scope.Covers(owner) {
		return avatar.Avatar{}, spoke.Errorf(spoke.Forbidden, "this token makes avatars only for %s: leave out owner", r.Owner)
	}
	if err := t.fleet.Store.AddOwner(ctx, owner); err != nil {
		return avatar.Avatar{}, err
	}
	a, err := t.fleet.Create(ctx, r.scope, fleet.NewAvatar{Name: in.Avatar, Owner: owner, Model: fleet.Model(in.modelChoice), Direction: in.Direction})
	return a.Avatar, err
}

// starting is the arguments of start_avatar.
type starting struct {
	named
	modelChoice
}

func (t tools) start(ctx context.Context, r request, in starting) (avatar.Avatar, error) {
	if in.modelChoice != (modelChoice{}) {
		if err := t.fleet.SetModel(ctx, r.scope, in.name(), fleet.Model(in.modelChoice)); err != nil {
			return avatar.Avatar{}, err
		}
	}
	a, err := t.fleet.Start(ctx, r.scope, in.name())
	return a.Avatar, err
}

func (t tools) stop(ctx context.Context, r request, in named) (avatar.Avatar, error) {
	a, err := t.fleet.Stop(ctx, r.scope, in.name())
	return a.Avatar, err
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
	a, err := t.fleet.Direct(ctx, r.scope, in.name(), in.Direction)
	return a.Avatar, err
}
