package fetch_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/source/fetch"
)

// site answers in memory, so that tests can run on virtual time. Its good
// answers are the number of the request.
type site struct {
	hits    atomic.Int64
	trouble atomic.Pointer[http.HandlerFunc]
	lastURL atomic.Pointer[url.URL]
}

func (s *site) RoundTrip(r *http.Request) (*http.Response, error) {
	n, w := s.hits.Add(1), httptest.NewRecorder()
	s.lastURL.Store(r.URL)
	if trouble := s.trouble.Swap(nil); trouble != nil {
		(*trouble)(w, r)
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	if w.Body.Len() == 0 {
		_, _ = w.WriteString(strconv.FormatInt(n, 10))
	}
	return w.Result(), nil
}

func (s *site) next(h http.HandlerFunc) { s.trouble.Store(&h) }

func (s *site) source(t *testing.T, cfg fetch.Config) *fetch.Source {
	t.Helper()
	cfg.Name, cfg.Setting, cfg.Client = "the site", "SITE_URL", &http.Client{Transport: s}
	if cfg.URL == "" {
		cfg.URL = "http://site.invalid"
	}
	source, err := fetch.NewSource(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func answer(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	}
}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func number(path string) fetch.Request[int] {
	return fetch.Request[int]{
		Path: path, MaxAge: time.Minute, MaxBytes: 8,
		Decode: func(body []byte) (int, int, error) {
			n, err := strconv.Atoi(string(body))
			return n, 0, err
		},
	}
}

func kept() fetch.Request[int] {
	req := number("/kept")
	req.Keep = "kept.cache"
	return req
}

func want(t *testing.T, s *fetch.Source, req fetch.Request[int], value int) fetch.Freshness {
	t.Helper()
	got, freshness, err := fetch.Get(t.Context(), s, req)
	if got != value || err != nil {
		t.Fatalf("Get(%s) = %d, %v; want %d", req.Path, got, err, value)
	}
	return freshness
}

func wantError(t *testing.T, s *fetch.Source, req fetch.Request[int], kind error, text string) {
	t.Helper()
	if _, _, err := fetch.Get(t.Context(), s, req); !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Fatalf("Get(%s) error = %v; want %q with %q", req.Path, err, kind, text)
	}
}

func virtually(t *testing.T, test func(*testing.T, *site, *fetch.Source)) {
	synctest.Test(t, func(t *testing.T) {
		web := &site{}
		test(t, web, web.source(t, fetch.Config{}))
		time.Sleep(time.Minute) // lets an abandoned request time out
	})
}

func TestACopyServesForItsLifetime(t *testing.T) {
	virtually(t, func(t *testing.T, web *site, s *fetch.Source) {
		if _, _, ok := fetch.Cached(s, number("/a")); ok || web.hits.Load() != 0 {
			t.Fatal("something was fetched without demand")
		}
		want(t, s, number("/a"), 1)
		time.Sleep(59 * time.Second)
		if f := want(t, s, number("/a"), 1); f.AgeSeconds != 59 || f.Stale {
			t.Errorf("freshness = %+v", f)
		}
		time.Sleep(time.Second)
		want(t, s, number("/a"), 2)
	})
}

func TestAnOutageServesTheLastCopyAndIsNotHammered(t *testing.T) {
	for problem, trouble := range map[string]http.HandlerFunc{
		"503":               answer(503, "down"),
		"403":               answer(403, "no"),
		"check SITE_URL":    answer(404, "<html>"),
		"could not be read": answer(200, "<html>"),
		"larger than":       answer(200, "123456789"),
		"slow to answer":    hang,
	} {
		t.Run(problem, func(t *testing.T) {
			virtually(t, func(t *testing.T, web *site, s *fetch.Source) {
				want(t, s, number("/a"), 1)
				time.Sleep(time.Hour)
				web.next(trouble)
				f := want(t, s, number("/a"), 1)
				if !f.Stale || f.AgeSeconds < 3600 || f.AgeSeconds > 3605 || !strings.Contains(f.Problem, problem) {
					t.Errorf("freshness = %+v", f)
				}
				time.Sleep(20 * time.Second)
				want(t, s, number("/a"), 1)
				time.Sleep(30 * time.Second)
				if f := want(t, s, number("/a"), 3); f.Stale || f.Problem != "" {
					t.Errorf("after recovery, freshness = %+v", f)
				}
			})
		})
	}
}

func TestOneBrokenRouteLeavesTheOthersButSilenceStopsAll(t *testing.T) {
	virtually(t, func(t *testing.T, web *site, s *fetch.Source) {
		web.next(answer(500, "oops"))
		wantError(t, s, number("/a"), fetch.ErrUnavailable, "500")
		want(t, s, number("/b"), 2)
		web.next(hang)
		wantError(t, s, number("/c"), fetch.ErrUnavailable, "did not answer within 15s")
		wantError(t, s, number("/d"), fetch.ErrUnavailable, "try again in 30s")
	})
}

func TestARequestedPauseCoversEveryURL(t *testing.T) {
	for name, tc := range map[string]struct {
		reply http.HandlerFunc
		pause time.Duration
	}{
		"seconds":    {answer(429, "x", "Retry-After", "120"), 2 * time.Minute},
		"short":      {answer(429, "x", "Retry-After", "5"), 5 * time.Second},
		"date":       {answer(503, "x", "Retry-After", "Sat, 01 Jan 2000 00:10:00 GMT"), 10 * time.Minute},
		"no header":  {answer(429, "x"), time.Minute},
		"nonsense":   {answer(429, "x", "Retry-After", "-3"), time.Minute},
		"for ever":   {answer(429, "x", "Retry-After", "999999999"), 24 * time.Hour},
		"time stamp": {answer(200, "1", "RateLimit-Remaining", "0", "RateLimit-Reset", "1767225600000"), time.Minute},
		"last token": {answer(200, "1", "RateLimit-Remaining", "0", "RateLimit-Reset", "42"), 42 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			virtually(t, func(t *testing.T, web *site, s *fetch.Source) {
				web.next(tc.reply)
				_, _, _ = fetch.Get(t.Context(), s, number("/a"))
				time.Sleep(tc.pause - time.Second)
				wantError(t, s, number("/b"), fetch.ErrUnavailable, "try again in 1s")
				time.Sleep(time.Second)
				want(t, s, number("/b"), 2)
			})
		})
	}
}

func TestNoMinuteHoldsMoreThanTheLimit(t *testing.T) {
	virtually(t, func(t *testing.T, web *site, _ *fetch.Source) {
		s := web.source(t, fetch.Config{PerMinute: 20})
		for i := range 600 {
			_, _, _ = fetch.Get(t.Context(), s, number("/"+strconv.Itoa(i)))
			time.Sleep(100 * time.Millisecond)
		}
		if n := web.hits.Load(); n < 19 || n > 20 {
			t.Errorf("%d requests in a minute", n)
		}
	})
}

func TestCallersShareOneRequestThatOutlivesTheFirst(t *testing.T) {
	virtually(t, func(t *testing.T, web *site, s *fetch.Source) {
		web.next(func(http.ResponseWriter, *http.Request) { time.Sleep(10 * time.Second) })
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, _, err := fetch.Get(ctx, s, number("/a")); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the impatient caller got %v", err)
		}
		var callers sync.WaitGroup
		for range 50 {
			callers.Go(func() {
				if got, _, err := fetch.Get(t.Context(), s, number("/a")); got != 1 {
					t.Errorf("Get = %d, %v", got, err)
				}
			})
		}
		callers.Wait()
	})
}

func TestNotFoundIsAnAnswerThatReplacesTheCopy(t *testing.T) {
	virtually(t, func(t *testing.T, web *site, s *fetch.Source) {
		req := number("/player")
		req.MayBeMissing = true
		want(t, s, req, 1)
		time.Sleep(time.Hour)
		web.next(answer(404, "gone"))
		wantError(t, s, req, fetch.ErrNotFound, "")
		wantError(t, s, req, fetch.ErrNotFound, "") // remembered: the site would answer now
	})
}

func TestTheCacheDropsTheLeastUsedButNoKeptCopy(t *testing.T) {
	virtually(t, func(t *testing.T, web *site, _ *fetch.Source) {
		s := web.source(t, fetch.Config{PerMinute: 1000})
		want(t, s, kept(), 1)
		want(t, s, number("/popular"), 2)
		for i := 3; i < 200; i++ {
			want(t, s, number("/"+strconv.Itoa(i)), i)
			want(t, s, number("/popular"), 2)
		}
		want(t, s, kept(), 1)
		want(t, s, number("/3"), 200)
	})
}

func TestAKeptCopySurvivesARestart(t *testing.T) {
	virtually(t, func(t *testing.T, web *site, _ *fetch.Source) {
		cfg := fetch.Config{Dir: filepath.Join(t.TempDir(), "new", "folder")}
		want(t, web.source(t, cfg), kept(), 1)
		want(t, web.source(t, cfg), kept(), 1)
		time.Sleep(48 * time.Hour)
		web.next(answer(503, "down"))
		if f := want(t, web.source(t, cfg), kept(), 1); f.AgeSeconds != 48*3600 {
			t.Errorf("freshness = %+v", f)
		}
		cfg.URL = "http://elsewhere.invalid"
		if _, _, ok := fetch.Cached(web.source(t, cfg), kept()); ok {
			t.Error("one address's copy was served for another")
		}
	})
}

func TestADamagedFileIsReplacedAndANewerOneLeftAlone(t *testing.T) {
	for content, replaced := range map[string]bool{"": true, "{\"vers\x00": true, `{"origin":[],"version":2}` + "\n7": false} {
		dir, web := t.TempDir(), &site{}
		path := filepath.Join(dir, "kept.cache")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		want(t, web.source(t, fetch.Config{Dir: dir}), kept(), 1)
		if after, _ := os.ReadFile(path); (string(after) != content) != replaced {
			t.Errorf("%q became %q", content, after)
		}
	}
}

func TestACopyFromTheFutureIsRenewed(t *testing.T) {
	now, web := time.Now(), &site{}
	s := web.source(t, fetch.Config{Now: func() time.Time { return now }})
	want(t, s, number("/a"), 1)
	now = now.AddDate(-1, 0, 0)
	want(t, s, number("/a"), 2)
}

func TestAddresses(t *testing.T) {
	web := &site{}
	wantError(t, web.source(t, fetch.Config{URL: " OFF "}), number("/a"), fetch.ErrOff, "SITE_URL=off")

	req := number("/a b?")
	req.Query = url.Values{"q": {"x&y"}}
	want(t, web.source(t, fetch.Config{URL: "https://site.invalid/v2/?key=1"}), req, 1)
	if got := web.lastURL.Load().String(); got != "https://site.invalid/v2/a%20b%3F?key=1&q=x%26y" {
		t.Errorf("requested %s", got)
	}

	for _, bad := range []string{"", "site.invalid", "ftp://site.invalid", "http://", "false"} {
		if _, err := fetch.NewSource(fetch.Config{Setting: "SITE_URL", URL: bad}); err == nil || !strings.Contains(err.Error(), "SITE_URL") {
			t.Errorf("NewSource(%q) = %v", bad, err)
		}
	}
}
