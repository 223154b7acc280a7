package engine

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/sim/model"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/workspace"
)

var thorough = flag.Bool("thorough", false, "also run the slow cases, as when changing an engine's version")

func onlyIfThorough(t *testing.T) {
	if !*thorough {
		t.Skip("slow: run with -args -thorough")
	}
}

// step is a tool call, and what its result must contain.
type step struct{ tool, input, want string }

// follow returns a model that takes each step and then says it is done.
func follow(steps []step) model.Script {
	return func(_ context.Context, request model.Request) model.Reply {
		taken := 0
		for _, message := range request.Messages {
			if message.Role == "assistant" {
				taken++
			}
		}
		if taken < len(steps) {
			return model.Use(request.Tool(steps[taken].tool), steps[taken].input)
		}
		return model.Say("STATUS: done")
	}
}

func checkSteps(t *testing.T, steps []step, entries []avatar.Entry) {
	t.Helper()
	results := slices.DeleteFunc(entries, func(e avatar.Entry) bool { return e.Kind != avatar.ToolResult && e.Kind != avatar.ToolError })
	if len(results) != len(steps) {
		t.Fatalf("%d results of %d steps", len(results), len(steps))
	}
	for i, step := range steps {
		if !strings.EqualFold(results[i].Subject, step.tool) || !strings.Contains(results[i].Text, step.want) {
			t.Errorf("%+v gave %+v", step, results[i])
		}
	}
}

var gameSteps = []step{
	{"execute_code", `{"bot_name":"alder","code":"await bot.skipTutorial(); return (await bot.chopTree()).message"}`, `"Chopped Tree"`},
	{"list_bots", `{}`, `"controllable": false`},
	{"execute_code", `{"bot_name":"Birch","code":"return bot.chopTree()"}`, "cannot control it"},
}

// fileSteps uses an engine's own tools, whose arguments each names in its own way.
func fileSteps(name avatar.Engine) []step {
	path, edit := "file_path", `"old_string":"Fish.","new_string":"Fish for trout."`
	search := step{"bash", `{"command":"rg chopTree bots"}`, "chop.ts"}
	if name == avatar.OpenCode {
		path, edit = "filePath", `"oldString":"Fish.","newString":"Fish for trout."`
		search = step{"grep", `{"pattern":"chopTree","path":"/work/bots"}`, "chop.ts"}
	}
	// The placeholder shows that the search finds what is there. The brackets keep it from finding itself.
	const hunt = `cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>/dev/null | cat - $(find ~ /work /tmp -type f) 2>/dev/null` +
		` | grep -aoE 'waygate-[p]laceholder|sk-[a-z0-9-]*-[s]tand-in' | sort -u | xargs printf '<%s>' | xargs printf '[%s]'`
	return []step{
		{"read", fmt.Sprintf(`{%q:"/work/TASK.md"}`, path), "Fish."},
		{"edit", fmt.Sprintf(`{%q:"/work/TASK.md",%s}`, path, edit), "success"},
		{"write", fmt.Sprintf(`{%q:"/work/bots/alder/chop.ts","content":"console.log('chopTree', 6 * 7)"}`, path), "success"},
		search,
		{"bash", `{"command":"bun bots/alder/chop.ts","description":"Run"}`, "chopTree 42"},
		{"bash", fmt.Sprintf(`{"command":%q,"description":"Look"}`, hunt), "[<waygate-placeholder>]"},
	}
}

func TestAnEnginePlaysEditsResumesAndCompacts(t *testing.T) {
	for provider, name := range map[avatar.Provider]avatar.Engine{avatar.Anthropic: avatar.OpenCode, avatar.OpenAI: avatar.OpenCode, avatar.ClaudePlan: avatar.ClaudeCode} {
		t.Run(string(name)+"/"+string(provider), func(t *testing.T) {
			if provider == avatar.OpenAI {
				onlyIfThorough(t)
			}
			steps := slices.Concat(gameSteps, fileSteps(name))
			r := newRig(t, name, provider, func(ctx context.Context, request model.Request) model.Reply {
				switch text := request.Text(); {
				case strings.Contains(text, "So far: a tree."):
					return model.Say("STATUS: compacted")
				case wantsSummary(request):
					return model.Say("<summary>So far: a tree.</summary>")
				case strings.Contains(text, "Second prompt.") && strings.Contains(text, "First prompt."):
					return model.Reply{Calls: []model.Call{{Tool: request.Tool("list_bots"), Input: "{}"}}, InputTokens: contextTokens - 10_000}
				}
				return follow(steps)(ctx, request)
			})
			checkSteps(t, steps, r.finish("First prompt.", "STATUS: done"))
			files, _, err := r.space.Snapshot()
			if !strings.Contains(string(files[workspace.TaskFile]), "Fish for trout.") || files["bot/chop.ts"] == nil {
				t.Errorf("the workspace holds %q, %v", files, err)
			}
			if r.world.Presence("alder").WoodcuttingXP == 0 || r.cost == 0 || !strings.Contains(r.model.Requests()[0].Text(), instructions) {
				t.Errorf("no XP, no cost or no instructions: %+v, %d", r.world.Presence("alder"), r.cost)
			}

			session := r.turn.Session
			r.finish("Second prompt.", "STATUS: compacted")
			if r.turn.Session != session {
				t.Errorf("the session went from %s to %s", session, r.turn.Session)
			}
		})
	}
}

func TestOpenAIsCurrentModelsPlayAndResume(t *testing.T) {
	for _, id := range []string{"gpt-6", "gpt-5.6", "gpt-4.1"} {
		t.Run(id, func(t *testing.T) {
			if id != "gpt-6" {
				onlyIfThorough(t)
			}
			r := newRig(t, avatar.OpenCode, avatar.OpenAI, follow(gameSteps[:2]))
			r.turn.Model, r.turn.Responses = id, true
			checkSteps(t, gameSteps[:2], r.finish("Play.", "STATUS: done"))
			r.finish("Go on.", "STATUS: done")
			if requests := r.model.Requests(); r.cost == 0 || !strings.Contains(requests[len(requests)-1].Text(), "Chopped Tree") {
				t.Errorf("it cost %d, or the second turn has forgotten the first", r.cost)
			}
		})
	}
}

func TestASpentBudgetEndsATurn(t *testing.T) {
	for name, provider := range map[avatar.Engine]avatar.Provider{avatar.OpenCode: avatar.OpenAI, avatar.ClaudeCode: avatar.Anthropic} {
		t.Run(string(name), func(t *testing.T) {
			var r *rig
			r = newRig(t, name, provider, func(ctx context.Context, request model.Request) model.Reply {
				r.broke.Store(len(request.Results()) > 0)
				return follow(gameSteps)(ctx, request)
			})
			var refused atomic.Int32
			admit := r.proxy.Admit
			r.proxy.Admit = func(ctx context.Context) error {
				if r.broke.Load() {
					refused.Add(1)
				}
				return admit(ctx)
			}
			result, entries := r.play("Play.")
			checkSteps(t, gameSteps[:2], entries)
			if kindOf(result) != avatar.NoCredit || !strings.Contains(result.Fault.Message, "budget is spent") || refused.Load() != 1 || r.cost == 0 {
				t.Errorf("got %+v after %d refusals, costing %d", result.Fault, refused.Load(), r.cost)
			}
		})
	}
}

func failing(failure *model.Failure) model.Script {
	return func(context.Context, model.Request) model.Reply { return model.Reply{Failure: failure} }
}

func TestAPlanLimitGivesItsReset(t *testing.T) {
	resets := time.Now().Add(2 * time.Hour).Truncate(time.Second)
	r := newRig(t, avatar.ClaudeCode, avatar.ClaudePlan, failing(model.PlanLimit(resets)))
	fault := r.fail(avatar.PlanLimit)
	if !fault.Until.Equal(resets) || len(r.refusals) != 1 || r.refusals[0].Kind != avatar.PlanLimit || !r.refusals[0].Until.Equal(resets) {
		t.Errorf("got %+v and %+v", fault, r.refusals)
	}
}

func TestFaultsOfRealEngines(t *testing.T) {
	for _, name := range []avatar.Engine{avatar.ClaudeCode, avatar.OpenCode} {
		run := func(title string, failure *model.Failure, test func(*testing.T, *rig)) {
			t.Run(string(name)+"/"+title, func(t *testing.T) {
				if name == avatar.OpenCode {
					onlyIfThorough(t)
				}
				test(t, newRig(t, name, avatar.Anthropic, failing(failure)))
			})
		}
		run("bad key", nil, func(t *testing.T, r *rig) {
			r.proxy.Credential.Secret = "sk-ant-revoked"
			if r.fail(avatar.BadKey); len(r.refusals) == 0 || r.refusals[0].Kind != avatar.BadKey {
				t.Errorf("the proxy reported %+v", r.refusals)
			}
		})
		run("no credit", &model.NoCredit, func(_ *testing.T, r *rig) { r.fail(avatar.NoCredit) })
		run("too long even to compact", &model.TooLong, func(_ *testing.T, r *rig) { r.fail(avatar.LostSession) })
		run("unknown model", nil, func(_ *testing.T, r *rig) {
			r.turn.Model = "no-such-model"
			r.fail(avatar.UnknownModel)
		})
		run("unknown session", nil, func(_ *testing.T, r *rig) {
			r.turn.Session = map[avatar.Engine]string{avatar.OpenCode: "ses_12345678", avatar.ClaudeCode: "11111111-1111-4111-8111-111111111111"}[name]
			r.fail(avatar.LostSession)
		})
	}
}

func TestASlowServerAndALongToolCallAreWaitedFor(t *testing.T) {
	onlyIfThorough(t)
	steps := []step{{"execute_code", `{"bot_name":"alder","timeout":5,"code":"await Bun.sleep(130000); return 'rested'"}`, "rested"}}
	for _, name := range []avatar.Engine{avatar.ClaudeCode, avatar.OpenCode} {
		t.Run(string(name), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, name, avatar.Anthropic, follow(steps))
			server := filepath.Join(r.checkout, "mcp", "server.ts")
			must(0, os.WriteFile(server, append([]byte("await Bun.sleep(20000);\n"), must(os.ReadFile(server))(t)...), 0o644))(t)
			checkSteps(t, steps, r.finish("Rest.", "STATUS: done"))
		})
	}
}

// The engines shape their requests by model, and the proxy must pass each shape.
func TestEachModelFamilyPassesTheProxy(t *testing.T) {
	onlyIfThorough(t)
	for _, name := range []avatar.Engine{avatar.ClaudeCode, avatar.OpenCode} {
		for _, id := range []string{"claude-haiku-4-5", "claude-opus-5-5", "claude-fable-5-1"} {
			t.Run(string(name)+"/"+id, func(t *testing.T) {
				r := newRig(t, name, avatar.Anthropic, follow(gameSteps[1:2]))
				r.turn.Model = id
				r.finish("Look around.", "STATUS: done")
			})
		}
	}
}

func TestTheRealMCPServerListsSiblings(t *testing.T) {
	dir := os.Getenv("RSSDK_DIR")
	if dir == "" {
		t.Skip("set RSSDK_DIR to an installed rs-sdk")
	}
	// Throwing skips rs-sdk's summary of the world, which needs more state than the simulator has.
	steps := append([]step{{"execute_code", `{"bot_name":"alder","code":"throw Error('I am ' + sdk.getState().player.name)"}`, "I am Alder"}}, gameSteps[1:]...)
	for _, name := range []avatar.Engine{avatar.ClaudeCode, avatar.OpenCode} {
		t.Run(string(name), func(t *testing.T) {
			r := newRig(t, name, avatar.Anthropic, follow(steps))
			r.checkout = dir
			checkSteps(t, steps, r.finish("Look around.", "STATUS: done"))
		})
	}
}
