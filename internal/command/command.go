// Package command gives Waygate's command lines the same help and the same errors.
package command

import (
	"fmt"

	"github.com/spf13/cobra"
)

// Root returns a program's top command. It leaves reporting errors to its caller.
func Root(name string, commands ...*cobra.Command) *cobra.Command {
	root := &cobra.Command{Use: name, SilenceErrors: true, SilenceUsage: true}
	root.SetFlagErrorFunc(usageError)
	root.AddCommand(commands...)
	return root
}

// Group returns a command that only holds others.
func Group(name, short string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{Use: name, Short: short, Args: Arguments(0, 0), RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	group.AddCommand(commands...)
	return group
}

// Arguments checks how many positional arguments a command has.
func Arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least {
			return usageError(cmd, fmt.Errorf("%s needs more arguments", cmd.Name()))
		}
		if len(args) > most {
			// Only the start of the argument is quoted, since it may be a secret.
			return usageError(cmd, fmt.Errorf("unexpected argument %.16q", args[most]))
		}
		return nil
	}
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nusage: %s", err, cmd.UseLine())
}
