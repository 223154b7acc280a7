package portal

import (
	"strconv"
	"time"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/saves"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/workspace"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

const madeUpKey = "sk-ant-api03-made-up-key-for-the-portal-tests-0123456789"

const chopScript = `// Chop the nearest trees until the inventory is full.
export async function chop(bot, sdk, kind = /^tree$/i) {
	while (sdk.getInventory().length < 28) {
		const tree = sdk.findNearbyLoc(kind);
		if (!tree) return "no tree in sight, so walk somewhere else and call this again";
		await bot.chopTree(tree);
	}
` + "\t// done\u202e \u0430t last\n}\n"

// play gives an owner a running avatar, and returns its runner's hold.
func (s *site) play(owner, name string) store.Claim {
	s.t.Helper()
	ctx, scope := s.t.Context(), store.Of(owner)
	must(s.t, s.store.AddOwner(ctx, owner))
	must(s.t, s.store.SetCredential(ctx, scope, owner, avatar.Credential{Provider: avatar.Anthropic, Secret: madeUpKey}))
	must(s.t, s.store.CreateAvatar(ctx, scope, avatar.Avatar{Name: name, Owner: owner, Engine: avatar.OpenCode, Provider: avatar.Anthropic, Model: "claude-haiku-4-5"}, 10))
	must(s.t, s.store.Enable(ctx, scope, name, true))
	_, err := s.store.RenewLease(ctx, name+"-runner", time.Hour)
	must(s.t, err)
	claim, _, err := s.store.Claim(ctx, name+"-runner", []string{})
	must(s.t, err)
	must(s.t, claim.SetStatus(ctx, avatar.Status{State: avatar.Playing}))
	return claim
}

// live gives an avatar a few days of history, with mark in every text that is its own.
func (s *site) live(claim store.Claim, mark string) {
	s.t.Helper()
	ctx, now := s.t.Context(), time.Now()
	must(s.t, s.fleet.Relay.Serve(ctx, claim.Name()+"-runner", camera("picture"+mark)))
	must(s.t, s.store.Direct(ctx, store.Everyone, claim.Name(), "Get Woodcutting to 60, then sell the logs in Varrock. Help anyone who asks."+mark))
	for _, goal := range []string{"Finish the tutorial", "Buy a steel axe", "Cook 20 shrimps", "Reach Woodcutting 30", "Bank 100 oak logs", "Reach Woodcutting 60 on the Draynor willows"} {
		must(s.t, claim.ChangeGoal(ctx, avatar.Done, goal+mark))
	}
	entries := []avatar.Entry{
		{Kind: avatar.Notice, Text: "Logged in."},
		{Kind: avatar.GoalChange, Text: "Reach Woodcutting 60 on the Draynor willows"},
		{Kind: avatar.TurnStarted, Text: "Continuing the current goal."},
		{Kind: avatar.AgentText, Text: "The bank is ten tiles from the willows, so I will chop a full load and bank it."},
		{Kind: avatar.ToolCall, Subject: "execute_code", Text: "const tree = sdk.findNearbyLoc(/willow/i);\nawait bot.chopTree(tree);"},
		{Kind: avatar.ToolResult, Subject: "execute_code", Text: "Chopped 27 willow logs. Woodcutting is now 53."},
		{Kind: avatar.ChatHeard, Subject: "fernhill", Text: "anyone selling logs?"},
		{Kind: avatar.ChatSaid, Subject: "fernhill", Text: "I have 27 willow logs, meet me at the bank"},
		{Kind: avatar.ToolError, Subject: "execute_code", Text: "The trade window did not open."},
	}
	for i := range entries {
		entries[i].At = now.Add(time.Duration(i-len(entries)) * time.Minute)
		entries[i].Subject += mark
		entries[i].Text += mark
	}
	must(s.t, claim.Append(ctx, entries))
	for i, xp := range []int64{0, 2400, 9100, 13400, 13900, 22000, 33500, 43100} {
		must(s.t, claim.SaveSighting(ctx, avatar.Sighting{At: now.Add(time.Duration(i-7) * 9 * time.Hour), Skills: skills(xp)}))
	}
	s.score(claim, 43100)
	must(s.t, claim.Charge(ctx, "first", avatar.Usage{Input: 41200, Output: 18300, CacheRead: 2950000, Cost: 1_840_000}))
	must(s.t, claim.SaveFiles(ctx, 1, map[string][]byte{
		workspace.TaskFile:    []byte("# Task\n\n## Current goal\nReach Woodcutting 60" + mark),
		workspace.LabLogFile:  []byte("- Willows by the bank save a long walk." + mark),
		workspace.FriendsFile: []byte("- fernhill buys logs." + mark),
	}))
	_, err := claim.Offer(ctx, "chop-trees", "Chop the nearest trees until the inventory is full."+mark, chopScript+mark)
	must(s.t, err)
}

func (s *site) score(claim store.Claim, woodcutting int64) {
	s.t.Helper()
	must(s.t, claim.SaveSighting(s.t.Context(), avatar.Sighting{At: time.Now(), Skills: skills(woodcutting)}))
	_, err := s.store.SetScore(s.t.Context(), store.SavesFolder{}, store.Score{Avatar: claim.Name(), Skills: skills(woodcutting), Saved: time.Now()})
	must(s.t, err)
}

func skills(woodcutting int64) (all []avatar.Skill) {
	xp := map[string]int64{"Hitpoints": 1154, "Woodcutting": woodcutting, "Firemaking": woodcutting / 5, "Cooking": woodcutting / 20}
	for _, name := range saves.SkillNames() {
		all = append(all, avatar.Skill{Name: name, XP: xp[name], Level: saves.Level(xp[name])})
	}
	return all
}

// newestScript returns the first script by name, in its latest version, and its page.
func (s *site) newestScript() (store.Script, string) {
	s.t.Helper()
	scripts, err := s.store.Scripts(s.t.Context(), store.Everyone)
	must(s.t, err)
	return scripts[0], "/library/" + strconv.FormatInt(scripts[0].ID, 10)
}
