package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/setup"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

const invitationValid = 72 * time.Hour

func newInvite() *cobra.Command {
	var operator bool
	cmd := auditedCommand("invite OWNER", "Print a link that signs an owner in to the portal, once", 1, func(ctx context.Context, s invocation) error {
		owner := s.args[0]
		public, err := s.setup.Portal.URL()
		if err != nil {
			return err
		}
		if err := s.db.AddOwner(ctx, owner); err != nil {
			return err
		}
		if s.Flags().Changed("operator") {
			if err := s.db.SetOperator(ctx, store.Everyone, owner, operator); err != nil {
				return err
			}
		}
		secret, err := s.db.Invite(ctx, owner, invitationValid)
		if err != nil {
			return err
		}
		fmt.Fprintln(s.OutOrStdout(), setup.InviteURL(public, secret))
		s.printStderr("This link signs %s in once, within %.0f hours. It replaces any earlier one.", owner, invitationValid.Hours())
		invited, err := s.db.Owner(ctx, store.Everyone, owner)
		if invited.Suspended {
			s.printStderr("%s is suspended, so it works only after `waygate avatars resume %[1]s`.", owner)
		}
		return err
	})
	cmd.Flags().BoolVar(&operator, "operator", false, "let this owner use the operator's page; --operator=false ends that")
	return cmd
}

func newOwners() *cobra.Command {
	return storeCommand("owners", "List the owners", 0, func(ctx context.Context, s invocation) error {
		owners, err := s.db.Owners(ctx, store.Everyone)
		if err != nil {
			return err
		}
		table := tabwriter.NewWriter(s.OutOrStdout(), 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "OWNER\tSTANDING\tCREDENTIALS\tSPENT TODAY\tBUDGET")
		for _, o := range owners {
			credentials, err := s.db.Credentials(ctx, store.Everyone, o.Name)
			if err != nil {
				return err
			}
			var providers []string
			for _, c := range credentials {
				providers = append(providers, string(c.Provider))
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t$%.2f\t$%.2f\n", o.Name, ownerStatus(o), cmp.Or(strings.Join(providers, ", "), "-"), o.SpentToday.Dollars(), o.DailyBudget.Dollars())
		}
		return table.Flush()
	})
}

func ownerStatus(o store.Owner) string {
	switch {
	case o.Suspended:
		return "suspended"
	case o.Barred:
		return "not allowed"
	case o.Operator:
		return "operator"
	}
	return "owner"
}

func newBudget() *cobra.Command {
	return auditedCommand("budget OWNER DOLLARS", "Set what an owner's avatars may spend in a day", 2, func(ctx context.Context, s invocation) error {
		budget, err := avatar.ParseMoney("The budget", s.args[1])
		if err != nil {
			return err
		}
		err = s.db.SetBudget(ctx, store.Everyone, s.args[0], budget)
		return s.finish(err, "The avatars of %s may spend $%.2f a day.", s.args[0], budget.Dollars())
	})
}

func newSuspend(verb string, suspended bool) *cobra.Command {
	short, outcome := "End an owner's suspension", "%s is no longer suspended."
	if suspended {
		short, outcome = "Keep an owner out, and their avatars stopped", "%s is suspended."
	}
	return auditedCommand(verb+" OWNER", short, 1, func(ctx context.Context, s invocation) error {
		err := s.db.SuspendOwner(ctx, store.Everyone, s.args[0], suspended)
		return s.finish(err, outcome, s.args[0])
	})
}
