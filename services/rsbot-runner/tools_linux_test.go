package rsbotrunner

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

// furnished returns a runner that plays nothing, and a hold on ann's avatar alder.
func furnished(t *testing.T) (*rig, store.Claim) {
	r := newRig(t)
	r.start(config.Settings{"RSBOT_MAX_AVATARS": "0"})
	r.play()
	must(r.store.RenewLease(t.Context(), "elsewhere", time.Hour))
	var claim store.Claim
	for claimed := false; !claimed; { // the runner may have the row locked for a moment
		var err error
		if claim, claimed, err = r.store.Claim(t.Context(), "elsewhere", nil); err != nil {
			t.Fatal(err)
		}
	}
	return r, claim
}

func TestEveryToolShowsAnotherOwnerNothing(t *testing.T) {
	r, claim := furnished(t)
	ctx := t.Context()
	must(0, claim.ChangeGoal(ctx, avatar.Done, "private goal"))
	must(0, claim.Append(ctx, []avatar.Entry{{At: time.Now(), Kind: avatar.AgentText, Text: "private words"}}))
	must(claim.Offer(ctx, "private.ts", "", "private code"))
	before := string(r.call("avatar_status", alder))

	bob := r.admin.For("bob")
	walked := 0
	for _, tool := range r.hub.Spoke(wire.Address{Game: "rsbot", Instance: wire.DefaultInstance, Service: "rsbot-runner"}).Manifest.Tools {
		attempts := map[string][]string{
			"list_avatars": {`{}`}, "hiscores": {`{}`}, "list_skills": {`{}`, `{"id":1}`},
			"create_avatar": {alder, `{"avatar":"elm","owner":"ann"}`}, "direct_avatar": {`{"avatar":"alder","direction":"x"}`},
		}[tool.Name]
		if attempts == nil {
			attempts = []string{alder}
		}
		for _, arguments := range attempts {
			reply, err := bob.Call(ctx, tool.Name, arguments)
			if code := proto.CodeOf(err); (err == nil) != (arguments == `{}`) || code == proto.InvalidArguments || code == proto.Unavailable {
				t.Errorf("%s %s: %s, %v", tool.Name, arguments, reply.Result, err)
			}
			r.has(fmt.Sprint(string(reply.Result), err), "!private", "!Gather", `!"ann"`)
		}
		walked++
	}
	r.has(string(must(bob.Read(ctx, "avatars"))), `"avatars":[]`)
	r.has(string(must(r.admin.Read(ctx, "avatars"))), "private goal")
	if after := string(r.call("avatar_status", alder)); after != before || walked != 11 {
		t.Errorf("after %d tools, alder is %s", walked, after)
	}

	must(0, r.store.SuspendOwner(ctx, store.Everyone, "ann", true))
	if _, err := r.ann.Call(ctx, "avatar_log", alder); proto.CodeOf(err) != proto.Forbidden {
		t.Errorf("a suspended owner: %v", err)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	r, _ := furnished(t)
	r.call("create_avatar", `{"avatar":"gpt","provider":"openai","model":"gpt-4"}`)
	for _, c := range [][3]string{
		{"create_avatar", `{"avatar":"no_way"}`, "1 to 12"},
		{"create_avatar", alder, "taken"},
		{"create_avatar", `{"avatar":"elm","engine":"opencode","provider":"claude-plan"}`, "claude-code takes"},
		{"create_avatar", `{"avatar":"elm","provider":"openai"}`, "name the model"},
		{"create_avatar", `{"avatar":"elm","model":"--help"}`, "model"},
		{"start_avatar", `{"avatar":"gpt"}`, "no openai credential: add one under Account"},
		{"avatar_screenshot", `{"avatar":"gpt"}`, "gpt is stopped"},
		{"avatar_screenshot", alder, "does not answer"},
		{"avatar_log", `{"avatar":"alder","cursor":"-1"}`, "next_cursor"},
		{"hiscores", `{"skill":"Sailing"}`, "Woodcutting"},
	} {
		_, err := r.ann.Call(t.Context(), c[0], c[1])
		r.has(fmt.Sprint(err), c[2])
	}
	var made avatar.Avatar
	r.admin.MustCall("create_avatar", `{"avatar":"oak"}`, &made)
	if made.Owner != "operator" || made.Engine != avatar.ClaudeCode || made.State != avatar.Stopped { // Only Claude Code is installed.
		t.Errorf("got %+v", made)
	}
	r.has(string(r.call("list_avatars", `{"limit":1}`)), "alder", `"next_cursor":"1"`, "!Gather")
	r.has(string(r.call("list_avatars", `{"cursor":"1"}`)), "gpt", "!alder", "!oak", "!next_cursor")
}

func TestALongLogComesWholeInPagesThatFit(t *testing.T) {
	r, claim := furnished(t)
	entries := make([]avatar.Entry, 120)
	for i := range entries {
		entries[i] = avatar.Entry{At: time.Now(), Kind: avatar.ToolResult, Text: strings.Repeat("\"", i*40)}
	}
	must(0, claim.Append(t.Context(), entries))
	left, cursor := len(entries), "0"
	for cursor != "" {
		result := r.call("avatar_log", `{"avatar":"alder","cursor":"`+cursor+`"}`)
		var page struct {
			Entries []avatar.Entry
			Next    string `json:"next_cursor"`
		}
		must(0, json.Unmarshal(result, &page))
		left, cursor = left-len(page.Entries), page.Next
		if len(result) > 50_000 || page.Entries[0].Text != entries[left].Text {
			t.Fatalf("a page of %d bytes starts at the wrong entry", len(result))
		}
	}
	if left != 0 {
		t.Errorf("%d entries never came", left)
	}
}
