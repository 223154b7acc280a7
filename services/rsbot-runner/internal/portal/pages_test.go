package portal

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/workspace"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

func TestANewcomerIsLedToARunningAvatar(t *testing.T) {
	s := newSite(t, nil)
	v := s.signedIn("alice")
	home := v.get("/")
	v.want(home, http.StatusOK, `id="add-credential"`)
	v.wantNo(home, `id="create"`)

	account := v.submit("/account/credentials/anthropic", "secret", " "+madeUpKey+"\n")
	v.want(account, http.StatusOK, "Credential saved", "cannot be shown")
	v.wantNo(account, madeUpKey[12:])
	home = v.get("/")
	v.want(home, http.StatusOK, "opencode/anthropic", "claude-code/anthropic")
	v.wantNo(home, "claude-code/claude-plan")

	v.want(v.submit("/avatars", "name", "Oakley", "setup", "claude-code/anthropic", "direction", "Chop"), http.StatusOK, "<h1>oakley</h1>", "Claude Code", ">Chop<", `id="start"`)
	v.want(v.submit("/avatars/oakley/start"), http.StatusOK, ">queued<", `id="stop"`)
	v.want(v.submit("/avatars/oakley/direction", "direction", "Fish\r\nthen cook"), http.StatusOK, ">Fish\nthen cook<")
	v.want(v.submit("/avatars/oakley/stop"), http.StatusOK, ">stopped<")

	v.want(v.post("/avatars/oakley/delete", "confirm", "oak"), http.StatusBadRequest, "nothing was deleted")
	v.want(v.submit("/avatars/oakley/delete", "confirm", "oakley"), http.StatusOK, "Avatar deleted")
	v.want(v.get("/avatars/oakley"), http.StatusNotFound)
	v.want(v.post("/account/credentials/anthropic/remove"), http.StatusOK, "Remove your Anthropic API key?")
	v.want(v.submit("/account/credentials/anthropic/remove", "confirmed", "yes"), http.StatusOK, "Credential removed")
	v.want(v.get("/"), http.StatusOK, `id="add-credential"`)
}

func TestARefusedFormKeepsItsTextButNoSecret(t *testing.T) {
	s := newSite(t, nil)
	s.play("alice", "oakley")
	v := s.signedIn("alice")
	v.want(v.post("/avatars", "name", "no good", "setup", "claude-code/anthropic", "model", "my-model", "direction", "A long plan"),
		http.StatusBadRequest, "cannot be an avatar's name", `value="no good"`, `value="my-model"`, ">A long plan<", `selected>Claude Code`)
	v.want(v.post("/account/budget", "dollars", "lots"), http.StatusBadRequest, "such as 5 or 2.50", `value="lots"`)

	long := strings.Repeat("word ", 12_000) + "end"
	if got := v.post("/avatars/oakley/direction", "direction", long); got.status < http.StatusBadRequest || !strings.Contains(got.text, long) {
		t.Errorf("a direction that is too long gave %d, or was lost", got.status)
	}
	v.want(v.post("/avatars/oakley/direction", "direction", strings.Repeat("x", maxFormBytes)), http.StatusRequestEntityTooLarge, "128 KB")

	refused := v.post("/account/credentials/openai", "secret", "sk-made-up-secret", "base_url", "https://models.example/v1", "price_input", "3")
	v.want(refused, http.StatusBadRequest, "The output price", `value="https://models.example/v1"`, `id="openai" open`)
	v.wantNo(refused, "sk-made-up-secret")
}

func TestBudgetAndTokens(t *testing.T) {
	s := newSite(t, nil)
	s.live(s.play("alice", "oakley"), "")
	v := s.signedIn("alice")
	v.want(v.submit("/account/budget", "dollars", "$12.50"), http.StatusOK, "of $12.50", "$1.84", "3,009,500")

	created := v.post("/account/tokens", "name", "laptop")
	v.want(created, http.StatusOK, `claude mcp add --transport http waygate "http://127.0.0.1:8770/mcp"`)
	_, rest, _ := strings.Cut(created.text, "Bearer ")
	secret, _, _ := strings.Cut(rest, `"`)
	account := v.get("/account")
	v.want(account, http.StatusOK, "revoke-laptop")
	v.wantNo(account, secret)
	v.wantNo(v.submit("/account/tokens/laptop/revoke"), "revoke-laptop")
}

func TestAnAvatarsPage(t *testing.T) {
	s := newSite(t, nil)
	claim := s.play("alice", "oakley")
	s.live(claim, "")
	resumes := time.Date(2099, 3, 4, 14, 0, 0, 0, time.UTC)
	must(t, claim.SetStatus(t.Context(), avatar.Status{State: avatar.Waiting, Reason: "plan limit", Resumes: resumes}))
	must(t, claim.SaveFiles(t.Context(), 2, map[string][]byte{
		workspace.LabLogFile: []byte("first lesson" + strings.Repeat("é", maxNoteBytes) + "last lesson"),
		"bot/other.md":       []byte("not a note"),
	}))
	v := s.signedIn("alice")
	page := v.get("/avatars/oakley?skill=Woodcutting")
	v.want(page, http.StatusOK, `plan limit, resumes <time datetime="2099-03-04T14:00:00Z">4 Mar 14:00 UTC</time>`,
		"XP went from 0 to 43,100", "Finish the tutorial", "anyone selling logs?", "last lesson", "/notes/lab_log.md", "$1.84")
	v.wantNo(page, "first lesson")
	v.want(v.get("/avatars/oakley"), http.StatusOK, "XP went from 1,154 to 55,029")
	v.want(v.get("/avatars/oakley/notes/lab_log.md"), http.StatusOK, "first lesson")
	v.want(v.get("/avatars/oakley/notes/other.md"), http.StatusNotFound)

	v.want(v.get("/avatars/oakley/video/live.m3u8"), http.StatusOK, "picture")
	s.play("alice", "ash")
	must(t, s.fleet.Relay.Serve(t.Context(), "ash-runner", camera("")))
	starting := v.get("/avatars/ash/video/live.m3u8")
	v.want(starting, http.StatusServiceUnavailable, "The picture is starting")
	if kind := starting.header.Get("Content-Type"); !strings.HasPrefix(kind, "text/plain") || strings.Contains(s.log.String(), "WARN") {
		t.Errorf("waiting for a picture gave %s, and the log:\n%s", kind, s.log.String())
	}
}

func TestAKeysPricesChangeWithoutRetypingItButItsURLDoesNot(t *testing.T) {
	const form, first = "/account/credentials/openai", "https://models.example/v1"
	s := newSite(t, nil)
	v := s.signedIn("alice")
	wantStored := func(secret, baseURL string) {
		t.Helper()
		if got, err := s.store.CredentialSecret(t.Context(), store.Everyone, "alice", avatar.OpenAI); got.Secret != secret || got.BaseURL != baseURL {
			t.Errorf("the credential is now %+v, %v", got, err)
		}
	}
	v.want(v.post(form, "base_url", first), http.StatusBadRequest, "the key is missing")
	v.submit(form, "secret", "sk-made-up-secret", "base_url", first, "price_input", "1", "price_output", "2")
	v.want(v.submit(form, "base_url", first+"/", "price_input", "3", "price_output", "4.5"), http.StatusOK, `value="4.5"`)

	// An empty URL means OpenAI's own.
	for _, other := range []string{"https://other.example/v1", "http://models.example/v1", "https://models.example/v2", ""} {
		v.want(v.post(form, "base_url", other), http.StatusBadRequest, "a new URL needs the key again")
	}
	wantStored("sk-made-up-secret", first)

	v.submit(form, "secret", "sk-another-secret", "base_url", "https://other.example/v1")
	wantStored("sk-another-secret", "https://other.example/v1")
}

func TestHiscoresArePublicAndNameNoOwner(t *testing.T) {
	s := newSite(t, nil)
	v := s.stranger()
	v.want(v.get("/hiscores"), http.StatusOK, "Nobody is ranked")
	s.score(s.play("alice", "ash"), 100)
	s.score(s.play("bob", "oakley"), 43100)
	for path, xp := range map[string]string{"/hiscores": "55,029", "/hiscores?skill=woodcutting": "43,100"} {
		page := v.get(path)
		v.want(page, http.StatusOK, `1</td><th scope="row">oakley`, `2</td><th scope="row">ash`, xp)
		v.wantNo(page, "alice", "bob")
	}
	v.want(v.get("/hiscores?skill=Sailing"), http.StatusNotFound)
}

func TestVisitorsAreAnsweredUntilTheDatabaseIsReady(t *testing.T) {
	s, ready := newSite(t, nil), make(chan struct{})
	s.restart(nil, func(p *Portal) { p.ready = ready })
	v := s.stranger()
	v.want(v.get("/hiscores"), http.StatusServiceUnavailable, "database is not ready")
	close(ready)
	v.want(v.get("/hiscores"), http.StatusOK, "hiscores")
}
