package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/command"
	"github.com/waygate/waygate/internal/process"
)

const reachesNothingWarning = "Warning: no such game or instance has connected, so this token reaches nothing yet.\n" +
	"`waygate call hub_status` shows their names, such as mc and osrs."

func newTokenCommand() *cobra.Command {
	return command.Group("token", "Create, list and revoke the tokens of HTTP clients", newTokenCreateCommand(),
		&cobra.Command{Use: "list", Short: "List the tokens, the browsers signed in by a link, and the connected apps", Args: command.Arguments(0, 0), RunE: run(listTokens)},
		&cobra.Command{Use: "revoke NAME", Short: "Revoke a token, a sign-in or an app, with the apps that it has connected", Args: command.Arguments(1, 1), RunE: run(revokeToken)},
	)
}

func newTokenCreateCommand() *cobra.Command {
	var token admin.Token
	var expires string
	cmd := &cobra.Command{
		Use:   "create NAME --role ROLE",
		Short: "Make a token, and print it; it is not shown again",
		Args:  command.Arguments(1, 1),
		RunE: run(func(ctx context.Context, p *process.Process, args []string) error {
			if token.Name = args[0]; token.Role == "" {
				return errors.New("say what the token may do: --role read, write or admin")
			}
			if expires != "" {
				lifetime, err := parseLifetime(expires)
				if err != nil {
					return err
				}
				token.Expires = time.Now().Add(lifetime).UTC().Round(time.Second)
			}
			made, err := ask(ctx, p, admin.CreateToken, token)
			if err != nil {
				return err
			}
			fmt.Println(made.Secret)
			if made.ReachesNothing {
				fmt.Fprintln(os.Stderr, reachesNothingWarning)
			}
			if made.First {
				fmt.Fprintln(os.Stderr, "Warning: this is the first token. From now on every HTTP client needs one, on this machine too,\n"+
					"in the header `Authorization: Bearer <token>`. Revoking does not undo that.\n"+
					"`waygate stdio`, `tools` and `call` still work here without a token.")
			}
			return nil
		}),
	}
	cmd.Flags().StringVar(&expires, "expires", "", "stop working after this long, such as 12h or 30d")
	addGrantFlags(cmd, &token)
	return cmd
}

// addGrantFlags adds the flags that say what a token may do.
func addGrantFlags(cmd *cobra.Command, token *admin.Token) {
	cmd.Flags().StringVar((*string)(&token.Role), "role", "", "read, write or admin")
	cmd.Flags().StringVar(&token.Game, "game", "", "reach only this game")
	cmd.Flags().StringVar(&token.Instance, "instance", "", "reach only this instance of the game")
	cmd.Flags().StringVar(&token.Owner, "owner", "", "see only this friend's accounts")
	cmd.Flags().BoolVar(&token.ApproveWrites, "approve-writes", false, "make every write need an admin's approval")
}

// parseLifetime reads a number of days, such as 30d, or what time.ParseDuration reads.
func parseLifetime(text string) (time.Duration, error) {
	lifetime, err := time.ParseDuration(text)
	if digits, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(digits, 10, 16) // More would overflow a Duration.
		lifetime = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || lifetime < time.Second {
		return 0, fmt.Errorf("--expires %.40q is not valid: use a time such as 90m, 12h or 30d", text)
	}
	return lifetime, nil
}

func listTokens(ctx context.Context, p *process.Process, _ []string) error {
	list, err := ask(ctx, p, admin.ListTokens, admin.None{})
	if err != nil {
		return err
	}
	table := newTable()
	fmt.Fprintln(table, "NAME\tROLE\tGAME\tINSTANCE\tOWNER\tCREATED\tEXPIRES\tNOTES")
	for _, t := range list.Tokens {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n",
			t.Name, t.Role, cmp.Or(strings.Join(t.Games(), ","), "-"), cmp.Or(t.Instance, "-"), cmp.Or(t.Owner, "-"), t.Created.Format(time.DateOnly),
			describeExpiry(t), cmp.Or(strings.Join(tokenNotes(t), "; "), "-"))
	}
	return table.Flush()
}

const dateAndMinute = "2006-01-02 15:04"

func describeExpiry(t admin.Token) string {
	switch {
	case t.Expires.IsZero():
		return "-"
	case t.Expired(time.Now()):
		return "expired"
	default:
		return t.Expires.Local().Format(dateAndMinute)
	}
}

func tokenNotes(t admin.Token) (notes []string) {
	switch {
	case t.App != nil && t.App.LastUsed.IsZero():
		notes = append(notes, fmt.Sprintf("app %q at %s", t.App.Name, t.App.Host), "not used yet")
	case t.App != nil:
		notes = append(notes, fmt.Sprintf("app %q at %s", t.App.Name, t.App.Host), "last used "+t.App.LastUsed.Local().Format(dateAndMinute))
	case !t.IsBearer():
		notes = append(notes, "browser signed in by a link at "+t.Created.Local().Format(dateAndMinute))
	}
	if t.Device != "" {
		notes = append(notes, "on "+t.Device)
	}
	if t.App != nil && t.App.ConnectedBy != "" {
		notes = append(notes, "connected by "+t.App.ConnectedBy)
	}
	if t.ApproveWrites {
		notes = append(notes, "writes need approval")
	}
	return notes
}

func revokeToken(ctx context.Context, p *process.Process, args []string) error {
	revoked, err := ask(ctx, p, admin.RevokeToken, admin.Name{Name: args[0]})
	if err != nil {
		return err
	}
	fmt.Printf("Revoked the token %s.\n", args[0])
	if len(revoked.Apps) > 0 {
		fmt.Printf("Revoked the apps that were connected with it: %s.\n", strings.Join(revoked.Apps, ", "))
	}
	return nil
}
