//go:build !linux

package testenv

import "testing"

// TempDir returns a folder that is removed when the test ends.
func TempDir(tb testing.TB) string { return tb.TempDir() }
