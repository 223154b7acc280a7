// Package cli is the command `waygate avatars`. It works on the database
// itself, so it needs no running Waygate, and no secret crosses the hub.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/waygate/waygate/internal/command"
	"github.com/waygate/waygate/internal/process"
	"github.com/waygate/waygate/services/rsbot-runner/internal/setup"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store/database"
)

// New returns the command.
func New() *cobra.Command {
	return command.Group("avatars", "Manage avatars' owners, credentials and database",
		command.Group("credential", "Set and remove owners' provider credentials", newCredentialSet(), newCredentialRemove()),
		newInvite(), newOwners(), newBudget(), newSuspend("suspend", true), newSuspend("resume", false),
		newRotateKey(), newExport(), newImport(),
	)
}

// invocation is one run of a command, with its settings and its open database.
type invocation struct {
	*cobra.Command
	setup setup.Setup
	db    *database.Database
	args  []string
}

// finish returns a command's error. If that is nil, it prints what the command did.
func (s invocation) finish(err error, format string, args ...any) error {
	if err == nil {
		fmt.Fprintf(s.OutOrStdout(), format+"\n", args...)
	}
	return err
}

// printStderr prints a remark for a person, since a program may be reading standard output.
func (s invocation) printStderr(format string, args ...any) {
	fmt.Fprintf(s.ErrOrStderr(), format+"\n", args...)
}

type runFunc func(context.Context, invocation) error

// storeCommand returns a command that takes exactly the given number of arguments, and prepares the
// store before it calls run.
func storeCommand(use, short string, arguments int, run runFunc) *cobra.Command {
	return databaseCommand(use, short, arguments, func(ctx context.Context, s invocation) error {
		if err := s.db.Prepare(ctx); err != nil {
			return err
		}
		return run(ctx, s)
	})
}

// auditedCommand is storeCommand for a command that changes something, which goes in the audit log.
func auditedCommand(use, short string, arguments int, run runFunc) *cobra.Command {
	return storeCommand(use, short, arguments, func(ctx context.Context, s invocation) error {
		_, action, _ := strings.Cut(s.CommandPath(), " ")
		words := slices.Clone(s.args)
		if flag := s.Flags().Lookup("operator"); flag != nil && flag.Changed {
			words = append(words, "--operator="+flag.Value.String())
		}
		logged, _ := json.Marshal(struct { // Strings always encode.
			Words []string `json:"words"`
		}{words})
		return s.db.Audited(ctx, "local", action, string(logged), func() error { return run(ctx, s) })
	})
}

// databaseCommand is storeCommand without the preparation, for a command that must work on a database whose key or
// format is not this runner's.
func databaseCommand(use, short string, arguments int, run runFunc) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: command.Arguments(arguments, arguments), RunE: func(cmd *cobra.Command, args []string) error {
		p, err := process.Load("waygate")
		if err != nil {
			return err
		}
		s := invocation{Command: cmd, args: args}
		if s.setup, err = setup.Parse(p.Settings); err != nil {
			return err
		}
		if s.setup.DatabaseURL == "" && (runtime.GOOS != "linux" || (s.setup.Checkout == "" && !database.Private(s.setup.Folders, p.Logger).Exists())) {
			return errors.New("avatars are not set up here: run this where the runner is, with its RSSDK_DIR or DATABASE_URL; docs/guides/avatars.md shows how")
		}
		return database.Use(cmd.Context(), s.setup, p.Logger, func(db *database.Database) error {
			s.db = db
			return run(cmd.Context(), s)
		})
	}}
}
