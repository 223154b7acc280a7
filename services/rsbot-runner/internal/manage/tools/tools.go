// Package tools serves the rsbot tools on the hub. Each handler finds out whose avatars the caller may reach, and
// passes the work to the fleet. The tools' contracts are in proto/tools.
package tools

import (
	"cmp"
	"context"
	"strconv"

	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/manage/fleet"
	"github.com/waygate/waygate/services/rsbot-runner/internal/play/report"
	"github.com/waygate/waygate/services/rsbot-runner/internal/setup"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

const defaultLimit = 50

var errNoDatabase = spoke.Errorf(spoke.Unavailable, "the avatars' database cannot be reached, so nothing was done; try again shortly")

// tools holds what the handlers share.
type tools struct {
	spoke *spoke.Spoke
	fleet *fleet.Fleet
	// ready returns why the database cannot be used yet.
	ready func() error
}

// request is a call, with the scope of avatars that its caller may reach.
type request struct {
	*spoke.Call
	scope store.Scope
}

// Register adds the tools and the resource to a spoke.
func Register(s *spoke.Spoke, f *fleet.Fleet, ready func() error) {
	t := tools{s, f, ready}
	handle(t, "list_avatars", t.list)
	handle(t, "create_avatar", t.create)
	handle(t, "start_avatar", t.start)
	handle(t, "stop_avatar", t.stop)
	handle(t, "delete_avatar", t.delete)
	handle(t, "direct_avatar", t.direct)
	handle(t, "avatar_status", t.status)
	handle(t, "avatar_log", t.log)
	handle(t, "avatar_screenshot", t.screenshot)
	handle(t, "list_skills", t.skills)
	handle(t, "hiscores", t.hiscores)

	resource := spoke.Resource{Name: report.AvatarsResource, Title: "Avatars", Description: "The first page of list_avatars."}
	spoke.HandleResource(s, resource, func(ctx context.Context, call *spoke.Call) (avatarList, error) {
		return scoped(t, t.list)(ctx, call, paging{})
	})
}

func handle[In, Out any](t tools, name string, handler func(context.Context, request, In) (Out, error)) {
	spoke.Handle(t.spoke, proto.Contract(setup.Game, name), scoped(t, handler))
}

// scoped wraps a handler so that it gets its caller's scope. This is the only place where a call is given one.
func scoped[In, Out any](t tools, handler func(context.Context, request, In) (Out, error)) func(context.Context, *spoke.Call, In) (Out, error) {
	return func(ctx context.Context, call *spoke.Call, in In) (out Out, err error) {
		if call.Owner == "" {
			if err := t.ready(); err != nil {
				return out, spoke.Errorf(spoke.Unavailable, "%w", err)
			}
			return handler(ctx, request{call, store.Everyone}, in)
		}
		if err = t.admit(ctx, call.Owner); err == nil {
			out, err = handler(ctx, request{call, store.Of(call.Owner)}, in)
		}
		return out, fleet.ForOwner(err)
	}
}

// admit returns why an owner's call cannot go on. An owner who is not in the database may call, since they are
// added with their first avatar.
func (t tools) admit(ctx context.Context, name string) error {
	if t.ready() != nil {
		return errNoDatabase
	}
	owner, err := t.fleet.Store.Owner(ctx, store.Of(name), name)
	switch {
	case store.Unreachable(err):
		return errNoDatabase
	case err != nil && proto.CodeOf(err) != spoke.NotFound:
		return err
	case owner.Suspended:
		return spoke.Errorf(spoke.Forbidden, "the operator has suspended you")
	case owner.Barred:
		return spoke.Errorf(spoke.Forbidden, "your Discord account is no longer allowed here")
	}
	return nil
}

// paging is the arguments of a tool that returns a list.
type paging struct {
	Limit  int    `json:"limit"`
	Cursor string `json:"cursor"`
}

func (p paging) limit() int { return cmp.Or(p.Limit, defaultLimit) }

func (p paging) position() (int64, error) {
	position, err := strconv.ParseUint(cmp.Or(p.Cursor, "0"), 10, 63)
	if err != nil {
		return 0, spoke.Errorf(spoke.InvalidArguments, "the cursor %q is not a next_cursor from this tool", p.Cursor)
	}
	return int64(position), nil
}

// page returns the part of a list that was asked for, and the cursor of the rest.
func page[T any](all []T, p paging) (items []T, next string, err error) {
	position, err := p.position()
	start := int(min(position, int64(len(all))))
	end := min(start+p.limit(), len(all))
	if end < len(all) {
		next = strconv.Itoa(end)
	}
	return all[start:end], next, err
}
