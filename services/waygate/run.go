package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/command"
	"github.com/waygate/waygate/internal/process"
)

func newRunCommand() *cobra.Command {
	var instance string
	cmd := &cobra.Command{
		Use:   "run SERVICE",
		Short: "Run one service, for a hub that this machine has joined",
		Args:  command.Arguments(1, 1),
		RunE: run(func(ctx context.Context, p *process.Process, args []string) error {
			m, err := findMember(args[0])
			if err != nil {
				return err
			}
			p.Name = m.Name
			if err := p.Recall(instance); err != nil {
				return err
			}
			return m.RunStandalone(ctx, p)
		}),
	}
	cmd.Flags().StringVar(&instance, "instance", "", "which login to use, if the service has joined more than once")
	return cmd
}

// joinHub saves a pasted login, and runs the service that it was made for.
func joinHub(ctx context.Context, p *process.Process, hubURL string) error {
	login, err := bus.ParseLogin(strings.Trim(hubURL, `'"`))
	if err != nil {
		return err
	}
	m, err := findMember(bus.ParseUser(login.User).Service)
	if err != nil {
		return fmt.Errorf("this login is for another program: %w", err)
	}
	p.Name = m.Name
	if err := p.Join(hubURL, "run", m.Name); err != nil {
		return err
	}
	return m.RunStandalone(ctx, p)
}
