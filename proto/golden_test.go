package proto_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/hub/hubtest"
	"github.com/waygate/waygate/internal/sim/testgame"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/proto"
)

var update = flag.Bool("update", false, "rewrite the golden files and docs/reference/tools.md")

func golden(t *testing.T, path, got, command string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if diff := cmp.Diff(strings.ReplaceAll(string(want), "\r\n", "\n"), got); err != nil || diff != "" {
		t.Errorf("%s is out of date (%v); if the change is meant, run `%s`:\n%s", path, err, command, diff)
	}
}

// format writes a message as its subject, its headers and its body, a line each.
func format(arrow, subject string, msg *nats.Msg) string {
	lines := []string{strings.TrimSpace(arrow + " " + subject)}
	for _, name := range slices.Sorted(maps.Keys(msg.Header)) {
		lines = append(lines, name+": "+msg.Header.Get(name))
	}
	return strings.Join(append(lines, string(msg.Data)), "\n") + "\n"
}

// The requests in the file are sent as they stand, without the Go encoder, as a
// caller in another language would send them.
func TestGoldenExchanges(t *testing.T) {
	hub := hubtest.Start(t)
	game := testgame.New(spoke.Config{Game: "test", Conn: hub.Connect(bus.Identity{Service: "test"}), Logger: hub.Logger})
	hubtest.Go(t, game.Run)
	hub.Client(wire.Address{Game: "test", Instance: "default", Service: "test"})
	front := hub.Connect(bus.Identity{Service: wire.FrontService})

	const path = "testdata/exchanges.txt"
	file, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var transcript []string
	for exchange := range strings.SplitSeq(strings.ReplaceAll(string(file), "\r\n", "\n"), "\n\n") {
		asked, _, _ := strings.Cut(exchange, "\n<")
		lines := strings.Split(strings.TrimSpace(asked), "\n")
		request := nats.NewMsg(strings.TrimPrefix(lines[1], "> "))
		for _, header := range lines[2 : len(lines)-1] {
			name, value, _ := strings.Cut(header, ": ")
			request.Header.Set(name, value)
		}
		request.Data = []byte(lines[len(lines)-1])
		reply, err := front.RequestMsg(request, wire.DefaultTimeout)
		if err != nil {
			t.Fatalf("%s: %v", lines[0], err)
		}
		transcript = append(transcript, lines[0]+"\n"+format(">", request.Subject, request)+format("<", "", reply))
	}
	golden(t, path, strings.Join(transcript, "\n"), "go test ./proto -update")
}

// A spoke in another language is played here by the literal messages of the README.
func TestASpokeWrittenFromTheSpecificationWorks(t *testing.T) {
	readme, err := os.ReadFile("README.md")
	if err != nil {
		t.Fatal(err)
	}
	firstExample := func(heading string) []byte {
		return regexp.MustCompile("(?s)\n## " + heading + ".*?```json\r?\n(.*?)```").FindSubmatch(readme)[1]
	}
	manifest, beat := firstExample("Manifest"), firstExample("Heartbeats")

	hub := hubtest.Start(t)
	hub.Catalog()
	conn := hub.Connect(bus.Identity{Service: "dice"})
	requests := make(chan *nats.Msg, 1)
	if _, err := conn.QueueSubscribe("wg.call.dice.default.roll.*", "spokes", func(msg *nats.Msg) {
		requests <- msg
		_ = msg.Respond([]byte(`{"value":4}`))
	}); err != nil {
		t.Fatal(err)
	}
	if _, err := conn.Request("wg.catalog.dice.default.dice", manifest, wire.DefaultTimeout); err != nil {
		t.Fatal(err)
	}
	address := wire.Address{Game: "dice", Instance: "default", Service: "dice"}
	testenv.Eventually(t, "the spoke is online", func() bool {
		return conn.Publish("wg.beat.dice.default.dice", beat) == nil && hub.Spoke(address).Online()
	})

	if reply := hub.Client(address).As(proto.Read).MustCall("roll", `{"sides":6}`, nil); string(reply.Result) != `{"value":4}` {
		t.Errorf("the result is %s", reply.Result)
	}
	request := <-requests
	got := format(">", request.Subject, request)
	want := regexp.MustCompile(`^> wg.call.dice.default.roll.read\nWaygate-Call-Id: \w+\nWaygate-Caller: test\nWaygate-Caller-Kind: token\nWaygate-Deadline: P1=(\d+)\nWaygate-Timeout: 30000\n{"sides":6}\n$`)
	var deadline int
	if match := want.FindStringSubmatch(got); match != nil {
		_, _ = fmt.Sscan(match[1], &deadline)
	}
	// The heartbeat said 600000, whatever the time of day is at either end.
	if deadline < 630_000 || deadline > 637_000 {
		t.Errorf("the request is:\n%s", got)
	}
}
