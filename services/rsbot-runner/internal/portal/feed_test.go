package portal

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

const eventsPath = "/avatars/oakley/events"

func say(t *testing.T, claim store.Claim, texts ...string) {
	t.Helper()
	var entries []avatar.Entry
	for _, text := range texts {
		entries = append(entries, avatar.Entry{At: time.Now(), Kind: avatar.AgentText, Text: text})
	}
	must(t, claim.Append(t.Context(), entries))
}

func TestAFeedResumesWithoutGapOrRepeat(t *testing.T) {
	s := newSite(t, nil)
	claim := s.play("alice", "oakley")
	v := s.signedIn("alice")
	ctx, hangUp := context.WithCancel(t.Context())
	first := v.follow(ctx, eventsPath+"?after=0")
	say(t, claim, "one\n\nevent: end\rdata: two")
	seen := first.nextOf("entry")
	hangUp()
	if !strings.Contains(seen.data, "one\n\nevent: end\rdata: two") {
		t.Errorf("the entry is %q", seen.data)
	}

	var missed []string
	for i := range 2*feedPage + 1 {
		missed = append(missed, fmt.Sprintf("line %d.", i))
	}
	say(t, claim, missed...)
	v.header.Set("Last-Event-ID", seen.id)
	second := v.follow(t.Context(), eventsPath+"?after=0")
	for _, want := range missed {
		if got := second.nextOf("entry"); !strings.Contains(got.data, want) {
			t.Fatalf("got %q, want %q", got.data, want)
		}
	}

	must(t, claim.SetStatus(t.Context(), avatar.Status{State: avatar.Waiting, Reason: "plan limit"}))
	if got := second.nextOf("part"); !strings.Contains(got.data, "plan limit") {
		t.Errorf("after a change of state came %+v", got)
	}
	s.score(claim, 1000)
	if got := second.nextOf("part"); !strings.Contains(got.data, "2,404 XP") {
		t.Errorf("after a gain of XP came %+v", got)
	}
	v.submit("/sign-out")
	if got := second.nextOf("end"); got.data != "Signed out" {
		t.Errorf("after signing out came %+v", got)
	}
}

func TestOpenFeedsAreCapped(t *testing.T) {
	s := newSite(t, nil)
	s.restart(nil, tightLimits)
	s.play("alice", "oakley")
	s.play("bob", "fernhill")
	alice, bob := s.signedIn("alice"), s.signedIn("bob")
	ctx, hangUp := context.WithCancel(t.Context())
	for range tightBurst {
		alice.follow(ctx, eventsPath)
	}
	alice.want(alice.get(eventsPath), http.StatusServiceUnavailable, "Too many feeds")
	bob.want(bob.get("/avatars/fernhill/events"), http.StatusOK)
	hangUp()
	testenv.Eventually(t, "a seat is free", func() bool { return alice.get(eventsPath).status == http.StatusOK })
}

func TestTheFeedShowsNoToolNameCommandOrStackTrace(t *testing.T) {
	s := newSite(t, nil)
	const thrown = "Error: tree is null\n\nStack trace:\nTypeError: tree is null\n    at chop (/work/bots/oakley/chop.ts:3:9)\n    at processTicks (nat … [clipped]"
	must(t, s.play("alice", "oakley").Append(t.Context(), []avatar.Entry{
		{At: time.Now(), Kind: avatar.ToolCall, Subject: "execute_code", Text: "await bot.chopTree()"},
		{At: time.Now(), Kind: avatar.ToolResult, Subject: "execute_code", Text: "Checking http://localhost:7780/status/oakley\nhp:10\n" + thrown},
		{At: time.Now(), Kind: avatar.ToolCall, Subject: "Bash", Text: "cat notes.txt"},
		{At: time.Now(), Kind: avatar.ToolError, Subject: "Bash", Text: "refused by 127.0.0.1:7780\n" + thrown},
		{At: time.Now(), Kind: avatar.ToolCall, Subject: "list_bots"},
	}))
	v := s.signedIn("alice")
	page := v.get("/avatars/oakley")
	v.want(page, http.StatusOK, "bot.chopTree()", "hp:10", "tree is null", "Ran a command", "Used a tool")
	v.wantNo(page, "execute_code", "Bash", "list_bots", "notes.txt", "chop.ts", "processTicks", "Stack trace", "7780")
}
