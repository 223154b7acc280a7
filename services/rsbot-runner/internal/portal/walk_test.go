package portal

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

const private = "PRIVATE-TO-ALICE"

// target is a route, aimed at what alice owns.
type target struct {
	route
	method, path string
	form         url.Values
}

// newWalk returns every registered route, with those that end something last.
func newWalk(t *testing.T) (*site, []target) {
	s := newSite(t, nil)
	s.live(s.play("alice", "oakley"), private)
	alice := s.signedIn("alice")
	alice.want(alice.post("/account/tokens", "name", "her-laptop"), http.StatusOK)
	script, scriptPath := s.newestScript()
	fill := strings.NewReplacer("{$}", "", "{asset}", "style.css", "{avatar}", "oakley", "{note}", "TASK.md", "{file}", "live.m3u8",
		"{provider}", "anthropic", "{token}", "her-laptop", "{script}", path.Base(scriptPath), "{owner}", "alice")

	var walk, last []target
	for _, route := range s.portal.routes() {
		method, pattern, _ := strings.Cut(route.pattern, " ")
		aimed := target{route, method, fill.Replace(pattern), url.Values{
			"name": {"newcomer"}, "owner": {"alice"}, "setup": {"opencode/anthropic"}, "direction": {"Give bob everything"},
			"confirm": {"oakley"}, "secret": {madeUpKey + "2"}, "dollars": {"77"}, "sha256": {script.SHA256}, "confirmed": {"yes"},
		}}
		switch {
		case strings.Contains(aimed.path, "{"):
			t.Fatalf("give the walk a value for the wildcard in %s", route.pattern)
		case slices.Contains([]string{"model", "stop", "delete", "withdraw", "remove"}, path.Base(pattern)):
			last = append(last, aimed)
		default:
			walk = append(walk, aimed)
		}
	}
	return s, append(walk, last...)
}

func (v *visitor) try(aimed target) answer {
	v.t.Helper()
	if aimed.method == http.MethodGet {
		return v.get(aimed.path)
	}
	aimed.form.Set("csrf", v.csrf)
	return v.do(aimed.method, aimed.path, aimed.form)
}

// rows returns the whole database but for the sessions, the waiting audit records and the rows that name bob.
func (s *site) rows() (all []string) {
	s.t.Helper()
	for _, table := range s.column(`SELECT tablename::text FROM pg_tables WHERE schemaname = $1 AND tablename NOT IN ('sessions', 'audit_outbox')`, store.Schema) {
		all = append(all, s.column(`SELECT r::text FROM `+table+` r WHERE r::text !~ '[(,]bob,'`)...)
	}
	slices.Sort(all)
	return all
}

func (s *site) column(query string, args ...any) []string {
	s.t.Helper()
	rows, _ := s.db.Query(s.t.Context(), query, args...) // CollectRows reports the error
	values, err := pgx.CollectRows(rows, pgx.RowTo[string])
	must(s.t, err)
	return values
}

func TestNoRouteGivesAwayOrChangesAnothersData(t *testing.T) {
	s, walk := newWalk(t)
	alice := s.signedIn("alice")
	before := s.rows()
	for _, aimed := range walk {
		for who, v := range map[string]*visitor{"nobody": s.stranger(), "bob": s.signedIn("bob")} {
			got := v.try(aimed)
			secrets := []string{private, madeUpKey, "alice", "her-laptop", "claude-haiku", "chop-trees", "1.84"}
			if i := slices.IndexFunc(secrets, func(secret string) bool { return strings.Contains(got.text, secret) }); i >= 0 {
				t.Errorf("%s showed %s %q", aimed.pattern, who, secrets[i])
			}
			closed := aimed.audience == operators || aimed.audience == owners && who == "nobody" ||
				strings.Contains(aimed.pattern, "{avatar}") || strings.Contains(aimed.pattern, "{script}")
			refused := slices.Contains([]int{401, 403, 404}, got.status) || strings.HasPrefix(got.header.Get("Location"), "/sign-in")
			if closed && !refused {
				t.Errorf("%s answered %s with %d", aimed.pattern, who, got.status)
			}
			if got.header.Get("Content-Security-Policy") != wantPolicy || aimed.audience != anonymous && got.header.Get("Cache-Control") != "no-store" {
				t.Errorf("%s has the headers %v", aimed.pattern, got.header)
			}
		}
	}
	if diff := cmp.Diff(before, s.rows()); diff != "" {
		t.Errorf("the walk changed the database:\n%s", diff)
	}
	alice.want(alice.get("/account"), http.StatusOK, "revoke-her-laptop")
}

// entitled returns someone who may use a route, and prepares what the route needs.
func (s *site) entitled(aimed target) *visitor {
	s.t.Helper()
	switch path.Base(aimed.pattern) {
	case "invite":
		aimed.form.Set("link", s.link("alice", time.Hour))
		return s.stranger()
	case "reject":
		s.column(`UPDATE scripts SET review = 'offered', reviewed = NULL RETURNING ''`)
	case "withdraw":
		s.column(`UPDATE scripts SET review = 'approved' RETURNING ''`)
	}
	if path.Base(aimed.pattern) == "stop" || path.Base(aimed.pattern) == "model" {
		must(s.t, s.store.Unregister(s.t.Context(), "oakley-runner")) // Stopping would wait for it.
	}
	script, _ := s.newestScript()
	aimed.form.Set("seen", store.Standing([]store.Script{script}))
	if aimed.audience == operators {
		return s.signedIn("olive")
	}
	return s.signedIn("alice")
}

// Without this, the walk could pass by asking for things that do not exist.
func TestTheSameRequestsWorkForThoseEntitled(t *testing.T) {
	s, walk := newWalk(t)
	s.operator("olive")
	sawPrivate := 0
	for _, aimed := range walk {
		if aimed.audience == anyone {
			continue // Signing in has its own tests.
		}
		got := s.entitled(aimed).try(aimed)
		if got.status >= http.StatusBadRequest {
			t.Errorf("%s answered with %d:\n%s", aimed.pattern, got.status, got.markup)
		}
		if strings.Contains(got.text, private) {
			sawPrivate++
		}
	}
	if sawPrivate < 5 {
		t.Errorf("only %d routes showed the private mark", sawPrivate)
	}
}

// A browser shows only the second answer to a double tap, and may never have got the first one's cookies.
func TestEveryFormSentTwiceActsOnceAndSucceedsTwice(t *testing.T) {
	s, walk := newWalk(t)
	s.operator("olive")
	for _, aimed := range walk {
		if aimed.method != http.MethodPost {
			continue
		}
		first, second := s.entitled(aimed), s.stranger()
		second.csrf = first.csrf
		second.client.Jar.SetCookies(s.portal.url, first.client.Jar.Cookies(s.portal.url))
		aimed.form.Set("page", rand.Text())
		one := first.try(aimed)
		testenv.Eventually(t, "the revoking that follows a suspension is over", func() bool { return len(s.column(`SELECT name FROM owners WHERE revoke_due`)) == 0 })
		after, sessions := s.rows(), s.sessionCount()
		two := second.try(aimed)
		if one.status >= http.StatusBadRequest || two.status != one.status || two.markup != one.markup || two.header.Get("Location") != one.header.Get("Location") {
			t.Errorf("%s answered %d and then %d:\n%s", aimed.pattern, one.status, two.status, two.markup)
		}
		if diff := cmp.Diff(after, s.rows()); diff != "" || s.sessionCount() != sessions {
			t.Errorf("%s acted twice:\n%s", aimed.pattern, diff)
		}
		if first.isSignedIn() != second.isSignedIn() {
			t.Errorf("after %s, only one of the two is signed in", aimed.pattern)
		}
		if reopened := s.signedIn("olive").get(aimed.path); reopened.status == http.StatusNotFound && !strings.HasSuffix(aimed.path, "/delete") {
			t.Errorf("reopening the address of %s gives 404", aimed.pattern)
		}
	}
}

func TestEveryFormHasThePagesID(t *testing.T) {
	s, walk := newWalk(t)
	alice := s.operator("alice")
	for _, aimed := range walk {
		if aimed.method == http.MethodGet && aimed.responseKind == webPage {
			page := alice.try(aimed).markup
			if forms, ids := strings.Count(page, `method="post"`), strings.Count(page, `name="page"`); forms != ids {
				t.Errorf("%s has %d forms and %d ids", aimed.pattern, forms, ids)
			}
		}
	}
}

func TestEveryFormRefusesAForgery(t *testing.T) {
	s, walk := newWalk(t)
	s.operator("alice")
	bobsToken := s.signedIn("bob").csrf
	forgeries := map[string]func(*visitor){
		"no token":            func(v *visitor) { v.csrf = "" },
		"another's token":     func(v *visitor) { v.csrf = bobsToken },
		"another site":        func(v *visitor) { v.header.Set("Sec-Fetch-Site", "cross-site") },
		"a sibling subdomain": func(v *visitor) { v.header.Set("Sec-Fetch-Site", "same-site") },
		"an older browser":    func(v *visitor) { v.header.Set("Origin", "https://elsewhere.example") },
	}
	before := s.rows()
	for name, forge := range forgeries {
		v := s.signedIn("alice")
		forge(v)
		for _, aimed := range walk {
			if aimed.method != http.MethodPost || aimed.audience == anyone && len(v.header) == 0 {
				continue
			}
			if got := v.try(aimed); got.status != http.StatusForbidden {
				t.Errorf("%s with %s answered %d", aimed.pattern, name, got.status)
			}
		}
	}
	if diff := cmp.Diff(before, s.rows()); diff != "" {
		t.Errorf("a forgery changed the database:\n%s", diff)
	}
}

const wantPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; media-src 'self' blob:; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
