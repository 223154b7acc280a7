package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/command"
	"github.com/waygate/waygate/internal/process"
	"github.com/waygate/waygate/internal/web"
)

func newJoinCommand() *cobra.Command {
	var (
		user   admin.User
		list   bool
		revoke string
	)
	cmd := &cobra.Command{
		Use:   "join SERVICE|GAME",
		Short: "Make a hub user for a service or a game of your own, and print its NATS_URL",
		Long: "Make a hub user for a service or a game of your own. Its NATS_URL goes to standard output,\n" +
			"and the line to paste on the service's machine to standard error.\n\n" +
			"Given such a URL instead, remember it and run that service here.",
		Example: "  waygate join mc-rcon --instance survival\n" +
			"  waygate join osrs-link --owner sam\n" +
			"  waygate join --revoke mc-rcon.survival.3f9a1c",
		Args: command.Arguments(0, 1),
		RunE: run(func(ctx context.Context, p *process.Process, args []string) error {
			switch {
			case len(args) == 1 && strings.Contains(args[0], "://"):
				return joinHub(ctx, p, args[0])
			case len(args) == 1 && !list && revoke == "":
				user.Service = args[0]
				return join(ctx, p, user)
			case len(args) == 0 && list:
				return listUsers(ctx, p)
			case len(args) == 0 && revoke != "":
				return revokeUser(ctx, p, revoke)
			}
			return errors.New("name one service or game, such as `waygate join mc-rcon`, or use --list or --revoke alone")
		}),
	}
	cmd.Flags().StringVar(&user.Instance, "instance", "", "the instance that the service will serve")
	cmd.Flags().StringVar(&user.Owner, "owner", "", "the friend whose link this is")
	cmd.Flags().BoolVar(&list, "list", false, "list the hub users")
	cmd.Flags().StringVar(&revoke, "revoke", "", "revoke and disconnect the hub user with this `name`")
	cmd.MarkFlagsMutuallyExclusive("list", "revoke")
	return cmd
}

func join(ctx context.Context, p *process.Process, user admin.User) error {
	login, err := ask(ctx, p, admin.Join, user)
	if err != nil {
		return err
	}
	fmt.Println(login.URL)
	fmt.Fprintf(os.Stderr, "\nThat is the NATS_URL for %s. Or paste this line where it is to run:\n\n  %[1]s join %s\n\n", user.Service, web.ShellWord(login.URL))
	fmt.Fprintf(os.Stderr, "It holds a password, and is not shown again; `waygate join --revoke %s` ends it.\n", login.Name)
	if _, err := findMember(user.Service); err != nil {
		fmt.Fprintf(os.Stderr, "It is for a game of your own: %v.\n", err)
	}
	if login.Loopback {
		fix := "set WAYGATE_HUB_ADDR=0.0.0.0:8772, restart Waygate"
		if inCompose(p) {
			fix = "set WAYGATE_BIND to this machine's address, run `docker compose up -d`"
		}
		fmt.Fprintf(os.Stderr, "It works on this machine only, because the hub's address is a loopback one. For another machine,\n%s, and join again.\n", fix)
	}
	return nil
}

func listUsers(ctx context.Context, p *process.Process) error {
	list, err := ask(ctx, p, admin.ListUsers, admin.None{})
	if err != nil {
		return err
	}
	table := newTable()
	fmt.Fprintln(table, "NAME\tSERVICE\tINSTANCE\tOWNER\tCREATED")
	for _, u := range list.Users {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", u.Name, u.Service, u.Instance, cmp.Or(u.Owner, "-"), u.Created.Format(time.DateOnly))
	}
	return table.Flush()
}

func revokeUser(ctx context.Context, p *process.Process, name string) error {
	if _, err := ask(ctx, p, admin.RevokeUser, admin.Name{Name: name}); err != nil {
		return err
	}
	fmt.Printf("Revoked the hub user %s.\n", name)
	return nil
}
