package engine

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

var errExit = errors.New("exit status 1")

func read(name avatar.Engine, output io.Reader, exitErr error, stderr string) (Result, []avatar.Entry) {
	var entries []avatar.Entry
	reader := For(name).NewReader(func(entry avatar.Entry) { entries = append(entries, entry) })
	_, _ = io.Copy(reader, output)
	return reader.Result(exitErr, stderr), entries
}

func outline(entries []avatar.Entry) string {
	var parts []string
	for _, entry := range entries {
		parts = append(parts, strings.TrimSpace(string(entry.Kind)+" "+entry.Subject))
	}
	return strings.Join(parts, ", ")
}

func TestEveryCaptureReadsAsItHappened(t *testing.T) {
	const (
		worked = "tool_call execute_code, tool_result execute_code, text"
		failed = "tool_call execute_code, tool_error execute_code, text"
	)
	want := map[string]struct {
		feed  string
		fault avatar.FaultKind
	}{
		"tool-call": {feed: worked}, "real-game": {feed: worked}, "slow-tool": {feed: worked}, "openai-compatible": {feed: worked},
		"mcp-timeout": {feed: failed}, "permission-denied": {feed: failed},
		"resumed": {feed: "text"}, "two-turns-one-process": {feed: worked + ", text"},
		"error-401": {fault: avatar.BadKey}, "error-no-credential": {fault: avatar.BadKey},
		"error-400-credit": {fault: avatar.NoCredit}, "error-429": {fault: avatar.RateLimited}, "error-plan-limit": {fault: avatar.PlanLimit},
		"error-unknown-session": {fault: avatar.LostSession},
		// This error names no cause. Command declares the model, so that the provider's 404 comes instead.
		"error-unknown-model": {fault: avatar.Crashed},
	}
	for _, name := range []avatar.Engine{avatar.OpenCode, avatar.ClaudeCode} {
		paths, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "rs-sdk/"+string(name)), "*.jsonl"))
		if len(paths) == 0 {
			t.Fatalf("no captures of %s", name)
		}
		for _, path := range paths {
			capture := strings.TrimSuffix(filepath.Base(path), ".jsonl")
			t.Run(string(name)+"/"+capture, func(t *testing.T) {
				data, err := os.ReadFile(path)
				if err != nil {
					t.Fatal(err)
				}
				want := want[capture]
				var exitErr error
				if want.fault != "" {
					exitErr = errExit
				}
				result, entries := read(name, iotest.OneByteReader(strings.NewReader(string(data))), exitErr, "")
				if got := outline(entries); got != want.feed || kindOf(result) != want.fault {
					t.Fatalf("got feed %q and fault %+v, want %+v", got, result.Fault, want)
				}
				if (result.Session == "") != (want.fault == avatar.LostSession) {
					t.Errorf("session %q", result.Session)
				}
				if want.fault == "" && result.Text != "Chopped a tree.\nSTATUS: working\nGOAL: reach woodcutting 20" {
					t.Errorf("last words %q", result.Text)
				}
				if want.fault == avatar.PlanLimit && result.Fault.Until.Unix() != 1798207200 {
					t.Errorf("resets at %v", result.Fault.Until)
				}
				if result.ToolCalls != strings.Count(want.feed, "tool_call") {
					t.Errorf("%d tool calls", result.ToolCalls)
				}
			})
		}
	}
}

func TestFailuresThatNoWaitEndsAreToldFromRateLimits(t *testing.T) {
	for _, c := range []struct {
		status  int
		message string
		want    avatar.FaultKind
	}{
		{429, "Rate limit reached for gpt-6 on tokens per min (TPM)", avatar.RateLimited},
		{429, "Request too large for gpt-6 on tokens per min (TPM): Limit 30000, Requested 31538.", avatar.LostSession},
		{429, "You have reached your API usage limits", avatar.NoCredit},
		{400, "Function tools with reasoning_effort are not supported", avatar.Rejected},
		{503, "Try again", avatar.Crashed},
	} {
		if got := apiFault(c.status, c.message).Kind; got != c.want {
			t.Errorf("%d %q: got %s, want %s", c.status, c.message, got, c.want)
		}
	}
}

func kindOf(result Result) avatar.FaultKind {
	if result.Fault == nil {
		return ""
	}
	return result.Fault.Kind
}

const (
	openCodeCall = `{"type":"tool_use","sessionID":"ses_12345678","part":{"tool":"rs-agent_execute_code","state":{"status":"completed","input":{"bot_name":"a","code":"say(\"hi\");\nreturn 1"},"output":"\u001b[31m1\u0000"}}}
{"type":"tool_use","part":{"tool":"grep","state":{"status":"error","input":{"pattern":"a\"b","limit":2},"error":"no"}}}
{"type":"step_finish"}`
	claudeCall = `{"type":"assistant","session_id":"11111111-1111-4111-8111-111111111111","message":{"content":[{"type":"tool_use","id":"a","name":"mcp__rs-agent__execute_code","input":{"code":"say(\"hi\");\nreturn 1"}}]}}
{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"a","content":[{"type":"text","text":"1"}]}]}}
{"type":"assistant","message":{"content":[{"type":"tool_use","id":"b","name":"grep","input":{"pattern":"a\"b","limit":2}}]}}
{"type":"assistant","parent_tool_use_id":"b","message":{"content":[{"type":"text","text":"a subagent's words"}]}}
{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"b","content":"no","is_error":true}]}}
{"type":"result"}`
)

func TestCallsAreShownAsPeopleWriteThem(t *testing.T) {
	want := []string{"say(\"hi\");\nreturn 1", "1", "pattern: a\"b\nlimit: 2", "no"}
	for name, output := range map[avatar.Engine]string{avatar.OpenCode: openCodeCall, avatar.ClaudeCode: claudeCall} {
		result, entries := read(name, strings.NewReader(output), nil, "")
		var got []string
		for _, entry := range entries {
			got = append(got, entry.Text)
		}
		if diff := cmp.Diff(want, got); diff != "" || result.Fault != nil {
			t.Errorf("%s: fault %+v\n%s", name, result.Fault, diff)
		}
	}
}

func openCodeText(session, text string) string {
	return fmt.Sprintf(`{"type":"text","sessionID":%q,"part":{"text":%q}}`+"\n", session, text)
}

func TestHostileOutputIsBounded(t *testing.T) {
	output := openCodeText("--help", strings.Repeat("é", 20_000)+"STATUS: done") +
		openCodeText("ses_toolong1", strings.Repeat("x", maxLineBytes))
	result, entries := read(avatar.OpenCode, strings.NewReader(output), nil, "")
	if outline(entries) != "text, notice" || !strings.HasSuffix(entries[0].Text, clipMark) || len(entries[0].Text) > maxTextBytes {
		t.Errorf("feed: %.200v", entries)
	}
	if result.Session != "" || !strings.HasSuffix(result.Text, "éSTATUS: done") || len(result.Text) > maxLastWordsBytes {
		t.Errorf("result: %.200v", result)
	}

	output = openCodeText("ses_genuine1", "a") + strings.Repeat(openCodeText("ses_forged12", "b"), 2*maxEntries)
	result, entries = read(avatar.OpenCode, strings.NewReader(output), nil, "")
	if result.Session != "ses_genuine1" || len(entries) != maxEntries+1 || entries[maxEntries].Kind != avatar.Notice {
		t.Errorf("session %q and %d entries", result.Session, len(entries))
	}
}

func TestFaultsWithoutACapture(t *testing.T) {
	for _, c := range []struct {
		engine         avatar.Engine
		output, stderr string
		exitErr        error
		kind           avatar.FaultKind
		message        string
	}{
		{avatar.OpenCode, "", "\x1b[91mError: \x1b[0mSession not found\n", errExit, avatar.LostSession, "exit status 1: Error: Session not found"},
		{avatar.OpenCode, openCodeCall, "out of memory", errExit, avatar.Crashed, "out of memory"},
		{avatar.OpenCode, "", "", nil, avatar.Crashed, "without finishing"},
		{avatar.ClaudeCode, "not JSON", "", nil, avatar.Crashed, "without finishing"},
		{avatar.ClaudeCode, `{"type":"result","is_error":true,"result":"Prompt is too long"}`, "", errExit, avatar.LostSession, "too long"},
		{avatar.ClaudeCode, `{"type":"result","is_error":true,"api_error_status":400,"result":"messages.3: tool_use ids must be unique"}`, "", errExit, avatar.LostSession, "unique"},
		{avatar.OpenCode, `{"type":"error","error":{"data":{"statusCode":400,"message":"Waygate refused this request: messages: it is nested too deeply"}}}`, "", errExit, avatar.LostSession, "deeply"},
		{avatar.ClaudeCode, `{"type":"result","is_error":true,"api_error_status":529,"result":"Overloaded"}`, "", errExit, avatar.Crashed, "Overloaded"},
	} {
		result, _ := read(c.engine, strings.NewReader(c.output), c.exitErr, c.stderr)
		if kindOf(result) != c.kind || !strings.Contains(result.Fault.Message, c.message) {
			t.Errorf("%+v: got %+v", c, result.Fault)
		}
	}
}

func TestModelIDs(t *testing.T) {
	for _, id := range []string{DefaultModel(avatar.Anthropic), "qwen3:32b", "meta-llama/Llama-3.3-70B", "@cf/a/b"} {
		if err := CheckModel(id); err != nil {
			t.Error(err)
		}
	}
	for _, id := range []string{"", "--help", "a b", "a\n", "{file:/etc/passwd}", strings.Repeat("a", 129)} {
		if CheckModel(id) == nil {
			t.Errorf("%q was accepted", id)
		}
	}
}

func FuzzReaders(f *testing.F) {
	f.Add(openCodeCall, "")
	f.Add(claudeCall, "\xff\x00")
	f.Add(`{"type":"error","error":{"name":"APIError","data":{"message":"x","statusCode":401}}}`, "")
	f.Fuzz(func(t *testing.T, output, stderr string) {
		for _, name := range []avatar.Engine{avatar.OpenCode, avatar.ClaudeCode} {
			result, entries := read(name, strings.NewReader(output), errExit, stderr)
			texts := []string{result.Text, result.Fault.Message}
			for _, entry := range entries {
				texts = append(texts, entry.Subject, entry.Text)
			}
			for _, text := range texts {
				if !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\x1b") || len(text) > maxLastWordsBytes {
					t.Errorf("%s passed %q", name, text)
				}
			}
			if strings.HasPrefix(result.Session, "-") || strings.ContainsAny(result.Session, " /\n") {
				t.Errorf("%s passed the session %q", name, result.Session)
			}
		}
	})
}
