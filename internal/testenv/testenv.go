// Package testenv finds what tests need from outside the repository.
//
// When a program is missing, a test skips with the reason. With CI=true it
// fails instead, so that CI cannot pass by running less.
package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Root returns the top folder of the checkout.
func Root(tb testing.TB) string {
	tb.Helper()
	if root == "" {
		tb.Fatal("tests must run inside the checkout")
	}
	return root
}

// root is found at start-up because tests may change the working folder.
var root = findRoot()

func findRoot() string {
	dir, err := os.Getwd()
	if err != nil {
		return ""
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "internal", "testenv")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}

// Shared returns the path of a file or folder in the real game data, which is
// kept beside the checkout in shared/data. A clone without that folder skips the
// test, in CI too. With the folder, a missing file fails it.
func Shared(tb testing.TB, name string) string {
	tb.Helper()
	shared := filepath.Join(Root(tb), "..", "shared")
	if _, err := os.Stat(shared); err != nil {
		recordSkip(tb)
		tb.Skipf("this test needs real game data (../shared/data/%s)", name)
	}
	path := filepath.Join(shared, "data", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		tb.Fatal(err)
	}
	return path
}

// recordSkip adds the test's name to the file that SKIPPED_TESTS names, if any.
// .ci/run prints that file, because go test shows skipped tests only with -v.
func recordSkip(tb testing.TB) {
	path := os.Getenv("SKIPPED_TESTS")
	if path == "" {
		return
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		tb.Fatal(err)
	}
	defer file.Close()
	fmt.Fprintln(file, tb.Name())
}

// Program returns the path of an installed program. The versions pinned in
// e2e/node come first, and then PATH. With -short the test skips, since it is
// the tests that run other programs that are slow.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	if testing.Short() {
		tb.Skipf("-short leaves out tests that run %s", name)
	}
	modules := filepath.Join(Root(tb), "e2e", "node", "node_modules")
	// The platform's own package is searched too, because opencode's puts no link in .bin.
	places, _ := filepath.Glob(filepath.Join(modules, name+"-linux-*", "bin", name))
	for _, place := range append(places, filepath.Join(modules, ".bin", name), name) {
		if path, err := exec.LookPath(place); err == nil {
			return path
		}
	}
	Missing(tb, "the program %q (.ci/run shows how to install it)", name)
	return ""
}

// Missing ends a test that cannot run without the thing described. It fails the test in CI, and skips it elsewhere.
func Missing(tb testing.TB, format string, args ...any) {
	tb.Helper()
	reason := "this test needs " + fmt.Sprintf(format, args...)
	if os.Getenv("CI") == "true" {
		tb.Fatal(reason)
	}
	tb.Skip(reason)
}
