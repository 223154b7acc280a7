package e2e

import (
	"os"
	"testing"

	"github.com/waygate/waygate/e2e/internal/harness"
)

// site and tab are the harness's, with the methods that only these tests need.
type (
	site struct{ *harness.Site }
	tab  struct{ *harness.Tab }
)

func newSite(t testing.TB) *site { return &site{harness.NewSite(t)} }

func (s *site) with(settings map[string]string) *site { return &site{s.With(settings)} }

func (s *site) joined(service string, flags ...string) *site {
	s.T.Helper()
	return &site{s.Joined(service, flags...)}
}

func openChromium(s *site) *tab { return &tab{harness.OpenChromium(s.T, s.URL(""))} }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func bearer(token string) []string { return []string{"Authorization", "Bearer " + token} }

func readText(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}
