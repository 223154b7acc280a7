package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/waygate/waygate/e2e/internal/harness"
	"github.com/waygate/waygate/internal/sim/testgame"
	"github.com/waygate/waygate/internal/testenv"
)

func TestUpTellsANewcomerWhatToDoNext(t *testing.T) {
	s := newSite(t)
	harness.Contains(t, s.Waygate("doctor"), "Waygate is not running", "waygate up")
	up := s.Up()
	up.WaitFor("Set MC_DIR")
	harness.Contains(t, up.Log(), "claude mcp add --transport http waygate "+s.URL("/mcp")+"\n")
	complaint, slowMachine := regexp.MustCompile(`level=(WARN|ERROR)`), regexp.MustCompile(`deadline exceeded|took too long|processing time`)
	for line := range strings.Lines(up.Log()) {
		if complaint.MatchString(line) && !slowMachine.MatchString(line) {
			t.Errorf("a fresh start complains: %s", line)
		}
	}
	harness.Contains(t, s.Waygate("tools"), "hub_status", "mc_run_script")
	harness.Contains(t, s.Waygate("tools", "mc_send_message"), "string, required")
	harness.Contains(t, s.Waygate("tools", "osrs_money"), `One of [`, `"flips"`)
	harness.Contains(t, s.Waygate("doctor"), "ok    MCP:", "note  mc-rcon (mc/default): Set MC_DIR")
	harness.Contains(t, s.Waygate("version"), "waygate ")
	s.Fails([]string{"another Waygate is using the data folder", "WAYGATE_DATA"}, "waygate", "up")
}

func TestTokensFromTheCommandLine(t *testing.T) {
	s := newSite(t)
	// Nothing is running yet.
	first, warning, err := s.Try("waygate", "token", "create", "laptop", "--role", "admin")
	if err != nil || len(strings.Fields(first)) != 1 {
		t.Fatalf("stdout is %q, %v\n%s", first, err, warning)
	}
	harness.Contains(t, warning, "every HTTP client needs one")

	up := s.Up()
	up.WaitFor("Authorization: Bearer")
	if _, warning, _ := s.Try("waygate", "token", "create", "phone", "--role", "read", "--game", "mc"); warning != "" {
		t.Errorf("the second token warns too: %s", warning)
	}
	up.Kill()
	s.Up()
	status := func(token string) int {
		status, _ := s.Get("/hub/status", "Authorization", token)
		return status
	}
	bearer := "Bearer " + strings.TrimSpace(first)
	if with, without := status(bearer), status(""); with != http.StatusOK || without != http.StatusUnauthorized {
		t.Errorf("%d with the token, and %d without", with, without)
	}
	s.Waygate("token", "revoke", "laptop")
	if list := s.Waygate("token", "list"); status(bearer) != http.StatusUnauthorized || strings.Contains(list, "laptop") || !strings.Contains(list, "phone") {
		t.Errorf("after revoking: %d\n%s", status(bearer), list)
	}
	harness.Contains(t, s.Waygate("call", "hub_audit_log"), "token revoke")
}

func TestARevokedServiceIsTurnedAway(t *testing.T) {
	s := newSite(t)
	s.Up()
	own := s.joined("dice")
	own.Start("dice")
	s.waitForCall("value", "dice_roll", "sides=6")
	user := strings.Fields(strings.Split(s.Waygate("join", "--list"), "\n")[1])[0]
	s.Waygate("join", "--revoke", user)
	s.WaitForSpoke("dice", "default", "offline")
	s.Fails([]string{"FAIL  dice (dice/default): offline since", "waygate forget dice default"}, "waygate", "doctor")
	own.Fails([]string{"wrong or was revoked", "waygate join"}, "dice")
}

func TestMistakesOnTheCommandLine(t *testing.T) {
	s := newSite(t)
	s.Fails([]string{"NATS_URL is not set", "waygate join mc-rcon"}, "mc-rcon")
	s.with(map[string]string{"NATS_URL": "http://a:secret@b"}).Fails([]string{"NATS_URL is not valid"}, "mcp-front")
	for setting, want := range map[string]string{
		"WAYGATE_ADDR=8770":      "use host:port",
		"MC_NAME=My Server":      "MC_NAME",
		"RCON_PORT=high":         `RCON_PORT="high"`,
		"WAYGATE_LOG_LEVEL=loud": "use debug, info, warn or error",
	} {
		name, value, _ := strings.Cut(setting, "=")
		s.with(map[string]string{name: value}).Fails([]string{want}, "waygate", "up")
	}

	s.Up()
	s.joined("mc-rcon").Fails([]string{"made for mc-rcon", "waygate join mcp-front"}, "mcp-front")
	for command, want := range map[string]string{
		"call":                            "usage: waygate call TOOL",
		"call run_command":                "did you mean mc_run_command?",
		"call mc_run_command":             "Give command",
		"call mc_send_message":            "missing property 'text'",
		"call mc_run_command list":        "not key=value",
		"call hub_recent_events limit=x":  "expected a number",
		"call hub_recent_events limit=-1": "limit: minimum",
		"token create a":                  "--role",
		"token revoke nobody":             "waygate token list",
		"forget mc nowhere":               "mc default",
		"script nothing":                  "waygate script",
		"stauts":                          "unknown command",
	} {
		s.Fails([]string{want}, "waygate", strings.Fields(command)...)
	}
}

func TestSettingsComeFromADotenvFileAsWindowsSavesIt(t *testing.T) {
	s := newSite(t)
	content := "\ufeff# my server\r\nMC_NAME = \"survival\"\r\nMC_DIR='" + startMinecraft(t, "Alex").Settings()["MC_DIR"] + "'\r\n"
	if err := os.WriteFile(filepath.Join(s.Dir, ".env"), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	s.Up()
	harness.Contains(t, s.Waygate("call", "mc_run_command", "command=list", "instance=survival"), "Alex")
}

func TestCallSavesPicturesAndDrawsProgressOnlyOnATerminal(t *testing.T) {
	s := newSite(t)
	s.Up()
	game := s.joinTestGame()
	close(game.Release)
	s.Waygate("call", "test_echo", "picture=true", "--png", "out.png")
	if png, _ := os.ReadFile(filepath.Join(s.Dir, "out.png")); string(png) != string(testgame.PNG) {
		t.Errorf("the picture is %q", png)
	}
	if _, stderr, err := s.Try("waygate", "call", "test_wait"); err != nil || stderr != "" {
		t.Errorf("into a pipe, standard error has %q, %v", stderr, err)
	}

	terminal := testenv.Program(t, "script") // util-linux's, which lends a command a terminal
	screen, _, err := s.Try(terminal, "-qec", "stty cols 60; "+filepath.Join(harness.BinDir, "waygate")+" call test_wait", os.DevNull)
	if err != nil {
		testenv.Missing(t, "util-linux's script (%v)", err)
	}
	harness.Contains(t, screen, "[============            ]  50% waiting", `"role": "admin"`)
}

func TestTheDoctorNamesAMisspeltSetting(t *testing.T) {
	s := newSite(t)
	check(t, os.WriteFile(filepath.Join(s.Dir, ".env"), []byte("RCON_PASWORD=hunter2\n"), 0o600))
	for _, program := range []string{"waygate", "osrs-link"} {
		report, _, _ := s.Try(program, "doctor")
		harness.Contains(t, report, "RCON_PASWORD is not a setting", "did you mean RCON_PASSWORD?")
		if strings.Contains(report, "hunter2") {
			t.Errorf("the value is in:\n%s", report)
		}
	}
}
