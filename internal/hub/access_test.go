package hub_test

import (
	"errors"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/hub/hubtest"
	"github.com/waygate/waygate/internal/testenv"
)

var (
	front = bus.Identity{Service: "mcp-front"}
	rcon  = bus.Identity{Service: "mc-rcon"}
	agent = bus.Identity{Service: "mc-chat-agent"}
	osrs  = bus.Identity{Service: "osrs-state"}
	link  = bus.Identity{Service: "osrs-link", Owner: "sam"}
	dice  = bus.Identity{Service: "dice"}
)

// allowed reports whether the hub accepts what do sends.
func allowed(t *testing.T, conn *nats.Conn, do func() error) bool {
	t.Helper()
	before := conn.LastError() // Each refusal makes a new value.
	if err := errors.Join(do(), conn.Flush()); err != nil {
		t.Fatal(err)
	}
	after := conn.LastError()
	return after == before || !errors.Is(after, nats.ErrPermissionViolation) //nolint:errorlint // it compares identity
}

func TestEachServiceMayDoOnlyItsOwnJob(t *testing.T) {
	hub := hubtest.Start(t)
	frontInbox := bus.Inbox(hub.Connect(front).Opts.User)
	// What no service but the front may do.
	neverPublish := []string{
		"wg.call.mc.default.run_command.admin", "wg.call.hub.default.audit_log.admin", "wg.call.hub.default.recent_events.read",
		"wg.call.osrs.default.forget_account.write", "wg.read.osrs.default.bank.read",
		"$KV.tokens.all", "$JS.API.STREAM.MSG.GET.KV_tokens", "$JS.API.CONSUMER.CREATE.KV_tokens.x.$KV.tokens.all",
		"$JS.API.STREAM.MSG.GET.WG_AUDIT", "$JS.API.STREAM.MSG.GET.WG_EVENTS", "$JS.API.CONSUMER.CREATE.WG_EVENTS.x",
		"$JS.API.STREAM.PURGE.WG_CATALOG", "wg.audit.hub.default.mcp-front", "wg.catalog.hub.default.mcp-front",
	}
	neverSubscribe := []string{"wg.call.>", "wg.call.*.*.*.*", "wg.progress.>", "wg.admin.front.locate", frontInbox + ".>"}
	// What none may do.
	nobodyPublishes := []string{
		"$JS.API.STREAM.CREATE.X", "$JS.API.STREAM.UPDATE.KV_tokens", "$JS.API.STREAM.DELETE.WG_AUDIT", "$JS.API.STREAM.PURGE.WG_AUDIT",
		"$JS.API.STREAM.LIST", "$JS.API.DIRECT.GET.KV_tokens", "$SYS.REQ.SERVER.PING", "wg.admin.hub.join", "wg.admin.front.create-token", frontInbox + ".guess",
	}
	nobodySubscribes := []string{">", "wg.>", "_INBOX.>", "_INBOX.*.>", "$KV.>", "$JS.>", "wg.admin.hub.join"}

	for id, c := range map[bus.Identity]struct{ publish, notPublish, subscribe, notSubscribe []string }{
		front: {
			publish:      []string{"wg.call.mc.default.run_command.admin", "$KV.tokens.x"},
			notPublish:   []string{"$JS.API.STREAM.MSG.GET.KV_osrs-state_default", "wg.event.mc.default.chat", "wg.audit.mc.default.mc-rcon"},
			subscribe:    []string{"wg.beat.>"},
			notSubscribe: []string{"wg.call.mc.default.run_command.*", "wg.private.osrs.>"},
		},
		rcon: {
			publish: []string{"wg.event.mc.default.chat", "$JS.API.STREAM.MSG.GET.KV_mc-rcon_default"},
			notPublish: []string{
				"wg.call.mc.default.remember.read", "wg.event.mc.other.chat", "wg.event.osrs.default.level_up", "wg.catalog.mc.default.mc-chat-agent",
				"$JS.API.STREAM.MSG.GET.KV_mc-chat-agent_default", "$KV.mc-rcon_other.x", "$JS.API.CONSUMER.DELETE.WG_EVENTS.mc-chat-agent_default",
			},
			subscribe:    []string{"wg.call.mc.default.run_command.*"},
			notSubscribe: []string{"wg.call.mc.other.run_command.*", "wg.call.mc.default.remember.*"},
		},
		agent: {
			publish: []string{
				"wg.call.mc.default.run_command.write", "wg.call.osrs.default.ge_price.read",
				"$JS.API.CONSUMER.CREATE.WG_EVENTS.mc-chat-agent_default.wg.event.mc.default.chat",
			},
			notPublish: []string{
				"wg.call.mc.other.run_command.write", "wg.event.mc.default.chat", "$JS.API.STREAM.MSG.GET.KV_osrs-state_default",
				"$JS.API.CONSUMER.CREATE.WG_EVENTS.mc-chat-agent_default.wg.event.osrs.default.level_up",
			},
			subscribe:    []string{"wg.call.mc.default.remember.*"},
			notSubscribe: []string{"wg.call.mc.default.run_command.*", "wg.call.mc.default.*.*"},
		},
		osrs: {
			publish:    []string{"$KV.osrs-state_default.x"},
			notPublish: []string{"$KV.mc-rcon_default.x", "wg.event.mc.default.chat"},
			subscribe:  []string{"wg.private.osrs.>"},
		},
		link: {
			publish:      []string{"wg.private.osrs.link.sam.x"},
			notPublish:   []string{"wg.private.osrs.link.kim.x", "wg.private.osrs.link._.x", "wg.catalog.osrs.default.osrs-link", "$JS.API.STREAM.MSG.GET.KV_osrs-state_default"},
			notSubscribe: []string{"wg.private.osrs.>", "wg.private.osrs.link.sam.>"},
		},
		dice: {
			publish:      []string{"wg.catalog.dice.default.dice"},
			notPublish:   []string{"wg.call.dice.default.roll.admin", "wg.catalog.mc.default.dice"},
			subscribe:    []string{"wg.call.dice.default.roll.*"},
			notSubscribe: []string{"wg.call.mc.default.run_command.*"},
		},
	} {
		t.Run(id.Service, func(t *testing.T) {
			conn := hub.Connect(id)
			check := func(verb string, want bool, subjects []string) {
				for _, subject := range subjects {
					got := allowed(t, conn, func() (err error) {
						if verb == "publish" {
							return conn.Publish(subject, nil)
						}
						_, err = conn.SubscribeSync(subject)
						return err
					})
					if got != want {
						t.Errorf("%s %s: allowed is %t", verb, subject, got)
					}
				}
			}
			check("publish", true, c.publish)
			check("subscribe", true, c.subscribe)
			check("publish", false, append(c.notPublish, nobodyPublishes...))
			check("subscribe", false, append(c.notSubscribe, nobodySubscribes...))
			if id != front {
				check("publish", false, neverPublish)
				check("subscribe", false, neverSubscribe)
			}
		})
	}
}

func TestAWildcardDoesNotGiveMcRconTheChatAgentsCalls(t *testing.T) {
	hub := hubtest.Start(t)
	listener, caller := hub.Connect(rcon), hub.Connect(front)
	calls := make(chan *nats.Msg, 2)
	_, err := listener.ChanSubscribe("wg.call.mc.default.*.*", calls)
	if err := errors.Join(err, listener.Flush(),
		caller.Publish("wg.call.mc.default.remember.admin", nil), caller.Publish("wg.call.mc.default.run_command.admin", nil)); err != nil {
		t.Fatal(err)
	}
	if got := testenv.Receive(t, "a call", calls).Subject; got != "wg.call.mc.default.run_command.admin" {
		t.Errorf("mc-rcon got %s", got)
	}
}

func TestAServiceHasFullUseOfItsOwnBucket(t *testing.T) {
	hub := hubtest.Start(t)
	js, _ := jetstream.New(hub.Connect(osrs))
	bucket, err := js.KeyValue(t.Context(), "osrs-state_default")
	if err != nil {
		t.Fatal(err)
	}
	_, putErr := bucket.PutString(t.Context(), "a.b", "c")
	entry, getErr := bucket.Get(t.Context(), "a.b")
	keys, listErr := bucket.Keys(t.Context())
	if err := errors.Join(putErr, getErr, listErr, bucket.Purge(t.Context(), "a.b")); err != nil || string(entry.Value()) != "c" || len(keys) != 1 {
		t.Errorf("keys %v, error %v", keys, err)
	}
}
