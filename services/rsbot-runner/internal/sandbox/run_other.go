//go:build !linux

package sandbox

import "context"

// run always fails, because a sandbox needs Linux.
func run(context.Context, Spec) error {
	return &SetupError{Cause: "bubblewrap exists only for Linux", Fix: "run rsbot-runner on Linux, or in Docker"}
}

func delegatedCgroup() string { return "" }
