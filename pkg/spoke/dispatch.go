package spoke

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/bus/rpc"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

const (
	defaultConcurrency = 16

	// These timeouts add up to less than the ten seconds that Docker allows after SIGTERM.
	drainTimeout  = 7 * time.Second
	cancelTimeout = time.Second
	flushTimeout  = 500 * time.Millisecond
)

// dispatcher takes calls off the hub, and gives each a goroutine and a deadline.
type dispatcher struct {
	spoke *Spoke
	// Calls and cancellations share a channel, so that neither overtakes the other.
	inbox   chan *nats.Msg
	calls   []*nats.Subscription
	cancels *nats.Subscription

	ctx      context.Context
	abortAll context.CancelFunc
	draining chan struct{}
	drained  chan struct{}
	workers  *workers

	mu     sync.Mutex
	active map[string]context.CancelFunc // The key is the call's id.
}

func (s *Spoke) startDispatcher() (*dispatcher, error) {
	d := &dispatcher{
		spoke:    s,
		inbox:    make(chan *nats.Msg, 4096),
		draining: make(chan struct{}),
		drained:  make(chan struct{}),
		active:   map[string]context.CancelFunc{},
	}
	d.ctx, d.abortAll = context.WithCancel(context.Background())
	d.workers = startWorkers(d.ctx)
	s.dispatcher.Store(d)
	go d.receive()
	if err := d.subscribe(); err != nil {
		d.drain()
		return nil, fmt.Errorf("subscribe to calls: %w", err)
	}
	return d, nil
}

func (d *dispatcher) subscribe() (err error) {
	conn, addr := d.spoke.cfg.Conn, d.spoke.addr
	if d.cancels, err = conn.ChanSubscribe(wire.Cancels.Subject(addr.Game, addr.Instance, "*"), d.inbox); err != nil {
		return err
	}
	instances := []string{addr.Instance}
	if addr.Game == wire.HubGame {
		instances = append(instances, rpc.HubAlias(conn))
	}
	for _, instance := range instances {
		for key := range d.spoke.endpoints {
			sub, err := conn.ChanQueueSubscribe(key.family.Subject(addr.Game, instance, key.name, "*"), wire.CallQueue, d.inbox)
			if err != nil {
				return err
			}
			d.calls = append(d.calls, sub)
		}
	}
	return nil
}

// receive routes messages until the drain is over.
func (d *dispatcher) receive() {
	draining := d.draining
	for {
		select {
		case msg := <-d.inbox:
			d.route(msg)
		case <-draining:
			draining = nil
			for len(d.inbox) > 0 {
				d.route(<-d.inbox)
			}
			go func() {
				d.workers.running.Wait()
				close(d.drained)
			}()
		case <-d.ctx.Done():
			return
		}
	}
}

func (d *dispatcher) route(msg *nats.Msg) {
	route, ok := wire.ParseSubject(msg.Subject)
	if !ok {
		return
	}
	if route.Family == wire.Cancels {
		d.cancel(route.Name)
		return
	}
	e := d.spoke.endpoints[endpointKey{route.Family, route.Name}]
	if e == nil || !wire.IsInbox(msg.Reply) {
		return
	}
	if err := d.accept(e, route.Role, msg); err != nil {
		d.spoke.metrics.count(e, err)
		d.spoke.respond(msg, wire.EncodeError(err))
	}
}

func (d *dispatcher) accept(e *endpoint, role Role, msg *nats.Msg) error {
	header, err := wire.DecodeCallHeader(msg.Header)
	if err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.active[header.ID] != nil {
		return Errorf(Conflict, "call id %s is already in use; give each call its own", header.ID)
	}
	header.Role = role
	ticket := d.spoke.slots.request(header.Principal, e)
	if ticket == nil {
		return d.spoke.queueFull()
	}
	ctx, cancel := context.WithTimeout(d.ctx, d.timeLeft(e, header))
	d.active[header.ID] = cancel

	call := &Call{
		ID: header.ID, Kind: header.Kind, Caller: header.Caller, Role: header.Role, Owner: header.Owner, Player: header.Player,
		spoke: d.spoke, endpoint: e, ticket: ticket, arguments: proto.Arguments{JSON: msg.Data}, wantsProgress: header.Progress, needed: Read,
		approveWrites: header.ApproveWrites,
	}
	d.workers.run(func() {
		reply := d.spoke.answer(ctx, call)
		d.forget(call.ID)
		d.spoke.respond(msg, reply)
	})
	return nil
}

// timeLeft returns the tightest of the tool's limit and the caller's.
func (d *dispatcher) timeLeft(e *endpoint, header wire.CallHeader) time.Duration {
	left := min(e.timeout, cmp.Or(header.Timeout, e.timeout))
	if deadline, ok := header.Deadlines[d.spoke.process]; ok {
		left = min(left, deadline-d.spoke.uptime())
	}
	return left
}

// activeCalls returns the ids of the calls that are running or waiting for a slot. It is never nil.
func (d *dispatcher) activeCalls() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.AppendSeq([]string{}, maps.Keys(d.active))
}

func (d *dispatcher) cancel(id string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if cancel := d.active[id]; cancel != nil {
		cancel()
	}
}

func (d *dispatcher) forget(id string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.active[id]()
	delete(d.active, id)
}

// drain takes no more calls, and waits for those that were already on their way.
func (d *dispatcher) drain() {
	// Errors here mean that the connection is gone, and the subscriptions with it.
	for _, sub := range d.calls {
		_ = sub.Drain()
	}
	_ = d.spoke.cfg.Conn.FlushTimeout(flushTimeout)
	for _, sub := range d.calls {
		_ = sub.Unsubscribe()
	}
	close(d.draining)

	select {
	case <-d.drained:
	case <-time.After(drainTimeout):
		d.spoke.log.Warn("cancelling the calls that are still running")
	}
	d.abortAll()
	select {
	case <-d.drained:
	case <-time.After(cancelTimeout):
	}
	_ = d.cancels.Unsubscribe()
}

func (s *Spoke) respond(request, reply *nats.Msg) {
	if err := request.RespondMsg(reply); err != nil {
		s.log.Warn("cannot send a reply", "subject", request.Subject, "error", err)
	}
}
