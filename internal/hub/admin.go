package hub

import (
	"cmp"
	"context"
	"errors"
	"net"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/internal/wire"
)

func (h *Hub) serveAdmin(ctx context.Context) error {
	return errors.Join(
		admin.Join.Serve(ctx, h.conn, h.Join),
		admin.ListUsers.Serve(ctx, h.conn, h.listUsers),
		admin.RevokeUser.Serve(ctx, h.conn, h.revoke),
		admin.Usage.Serve(ctx, h.conn, h.usage),
		admin.StorageStatus.Serve(ctx, h.conn, func(context.Context, admin.None) (admin.StorageProblems, error) {
			return admin.StorageProblems{Problems: h.storageProblems()}, nil
		}),
		admin.Checkpoint.Serve(ctx, h.conn, func(ctx context.Context, none admin.None) (admin.None, error) {
			return none, h.checkpoint(ctx)
		}),
		admin.Repair.Serve(ctx, h.conn, func(_ context.Context, none admin.None) (admin.None, error) {
			pause.Wake(h.damaged)
			return none, nil
		}),
		admin.AcceptLoss.Serve(ctx, h.conn, func(context.Context, admin.None) (admin.StorageProblems, error) {
			accepted, err := h.monitor.accept()
			return admin.StorageProblems{Problems: accepted}, err
		}),
	)
}

// ExpectFront tells the operator's commands that this process runs a front, so
// that they wait for it however slowly it starts.
func (h *Hub) ExpectFront() error {
	return admin.ExpectsFront.Serve(context.Background(), h.conn, func(context.Context, admin.None) (admin.None, error) {
		return admin.None{}, nil
	})
}

// OnYield calls stop whenever the operator sends admin.Yield to ask this process to exit. It keeps
// answering until the hub is closed.
func (h *Hub) OnYield(stop func()) error {
	return admin.Yield.Serve(context.Background(), h.conn, func(context.Context, admin.None) (admin.None, error) {
		stop()
		return admin.None{}, nil
	})
}

// Join makes a user that lasts until it is revoked.
func (h *Hub) Join(ctx context.Context, user admin.User) (admin.Login, error) {
	id := bus.Identity{Service: user.Service, Instance: cmp.Or(user.Instance, wire.DefaultInstance), Owner: user.Owner}
	r, err := h.prepare(ctx, id)
	if err != nil {
		return admin.Login{}, err
	}
	host, port := h.public.resolve(h.Addr())
	name, password, err := h.users.add(id, r, true)
	if err != nil {
		return admin.Login{}, err
	}
	h.monitor.recordLoginFiles()
	_ = h.checkpoint(ctx) // If it fails, it is tried again in a few seconds.
	h.log.Info("made a hub user", "user", name)
	return admin.Login{
		Name: name, URL: h.loginURL(name, password, net.JoinHostPort(host, port)),
		Loopback: h.Addr().IP.IsLoopback() || config.IsLoopback(host),
	}, nil
}

func (h *Hub) listUsers(context.Context, admin.None) (list admin.Users, _ error) {
	for _, user := range h.users.list() {
		list.Users = append(list.Users, user.User)
	}
	return list, nil
}

func (h *Hub) revoke(_ context.Context, user admin.Name) (none admin.None, _ error) {
	if err := h.users.revoke(user.Name); err != nil {
		return none, err
	}
	h.log.Info("revoked a hub user", "user", user.Name)
	return none, h.disconnect(func(client *server.ConnInfo) bool { return client.AuthorizedUser == user.Name })
}

// disconnect closes every connection that matches.
func (h *Hub) disconnect(matches func(*server.ConnInfo) bool) error {
	const maxConnections = 1 << 16
	clients, err := h.server.Connz(&server.ConnzOptions{Username: true, Limit: maxConnections})
	if err != nil {
		return err
	}
	for _, client := range clients.Conns {
		if matches(client) {
			_ = h.server.DisconnectClientByID(client.Cid) // It fails only if the client has already gone.
		}
	}
	return nil
}

func (h *Hub) usage(ctx context.Context, _ admin.None) (usage admin.Stores, _ error) {
	streams := h.storage.JS.ListStreams(ctx)
	for info := range streams.Info() {
		usage.Stores = append(usage.Stores, admin.Store{
			Name: info.Config.Name, Bytes: int64(info.State.Bytes), MaxBytes: info.Config.MaxBytes,
			Rolls: info.Config.Discard == jetstream.DiscardOld,
		})
	}
	return usage, streams.Err()
}
