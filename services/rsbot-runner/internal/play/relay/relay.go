// Package relay carries messages between runners, over the hub. The database remains the record. The relay only
// makes a change known sooner than polling would, and fetches live data from the runner that plays an avatar.
package relay

import (
	"context"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/pause"
)

const (
	prefix      = "wg.private.rsbot."
	wakeSubject = prefix + "wake"
)

// Relay is one runner's connection to the others.
type Relay struct{ Conn *nats.Conn }

// Wake makes every runner look at the database now, instead of within a second.
func (r Relay) Wake() { r.signal(wakeSubject) }

// Wakes returns a channel that receives after each Wake, until ctx ends.
func (r Relay) Wakes(ctx context.Context) (<-chan struct{}, error) {
	return r.signals(ctx, wakeSubject)
}

// Announce says that an avatar's feed or state has changed.
func (r Relay) Announce(avatar string) { r.signal(prefix + "news." + avatar) }

// News returns a channel that receives after each Announce of an avatar, until ctx ends.
func (r Relay) News(ctx context.Context, avatar string) (<-chan struct{}, error) {
	return r.signals(ctx, prefix+"news."+avatar)
}

// signal publishes an empty message. One that is lost does no harm, because listeners also poll.
func (r Relay) signal(subject string) { _ = r.Conn.Publish(subject, nil) }

// subscribe calls handle for each message on a subject, until ctx ends.
func (r Relay) subscribe(ctx context.Context, subject string, handle nats.MsgHandler) error {
	sub, err := r.Conn.Subscribe(subject, handle)
	if err == nil {
		context.AfterFunc(ctx, func() { _ = sub.Unsubscribe() }) // It fails only once the connection is closed.
	}
	return err
}

// signals returns a channel that receives after each message on a subject, until ctx ends. Messages
// that arrive faster than they are read are merged into one.
func (r Relay) signals(ctx context.Context, subject string) (<-chan struct{}, error) {
	signals := make(chan struct{}, 1)
	if r.Conn == nil {
		return signals, nil
	}
	return signals, r.subscribe(ctx, subject, func(*nats.Msg) { pause.Wake(signals) })
}
