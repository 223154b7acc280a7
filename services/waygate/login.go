package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	qr "github.com/piglig/go-qr"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/command"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/process"
)

func newLoginCommand() *cobra.Command {
	var token admin.Token
	var address string
	cmd := &cobra.Command{
		Use:   "login --role ROLE",
		Short: "Print a one-time link and a QR code that sign a browser in",
		Args:  command.Arguments(0, 0),
		RunE: run(func(ctx context.Context, p *process.Process, _ []string) error {
			if token.Role == "" {
				return errors.New("say what the browser may do: --role read, write or admin")
			}
			token.Name = cmp.Or(token.Name, token.Owner, admin.DefaultPerson)
			return login(ctx, p, token, address)
		}),
	}
	cmd.Flags().StringVar(&token.Name, "name", "", "the person's name in the audit log; the default is the owner's, or \"operator\"")
	cmd.Flags().StringVar(&address, "url", "", "the front's address for the link, in place of WAYGATE_PUBLIC_URL")
	addGrantFlags(cmd, &token)
	return cmd
}

func login(ctx context.Context, p *process.Process, token admin.Token, address string) error {
	front, err := ask(ctx, p, admin.Locate, admin.None{}) // Under Compose, only the front has the setting.
	if err != nil {
		return err
	}
	origin, _, ok := config.SplitOrigin(cmp.Or(address, front.PublicURL))
	if !ok {
		return errors.New("the link needs an address that the browser can reach: set WAYGATE_PUBLIC_URL and restart Waygate, or give one such as --url http://homelab:8770")
	}
	made, err := ask(ctx, p, admin.CreateLoginLink, token)
	if err != nil {
		return err
	}
	link := origin + admin.LoginPath + made.Code
	code, err := drawQRCode(link, term.IsTerminal(int(os.Stderr.Fd())) && runtime.GOOS != "windows")
	if err != nil {
		return err
	}
	fmt.Fprint(os.Stderr, code)
	fmt.Println(link)
	fmt.Fprintf(os.Stderr, "Scan the code or open the link, to sign in as %s with the role %s. It works once, for %.0f minutes.\n"+
		"`waygate token list` then shows the browser, and `waygate token revoke` signs it out.\n",
		token.Name, token.Role, time.Until(made.Expires).Minutes())
	if made.ReachesNothing {
		fmt.Fprintln(os.Stderr, reachesNothingWarning)
	}
	return nil
}

// drawQRCode returns a QR code as text, with two rows of modules in each line. The characters draw the light
// modules, which suits a dark terminal. With colours it is white on black, whatever the terminal's theme.
func drawQRCode(text string, colours bool) (string, error) {
	const quietZone = 4
	code, err := qr.EncodeText(text, qr.Low)
	if err != nil {
		return "", fmt.Errorf("make a QR code: %w", err)
	}
	blocks := map[[2]bool]string{{false, false}: "█", {false, true}: "▀", {true, false}: "▄", {true, true}: " "}
	var lines strings.Builder
	for y := -quietZone; y < code.Size()+quietZone; y += 2 {
		var line strings.Builder
		for x := -quietZone; x < code.Size()+quietZone; x++ {
			line.WriteString(blocks[[2]bool{code.Module(x, y), code.Module(x, y+1)}]) // A module outside the code is light.
		}
		if colours {
			fmt.Fprintf(&lines, "\x1b[97;40m%s\x1b[0m\n", &line)
		} else {
			fmt.Fprintln(&lines, &line)
		}
	}
	return lines.String(), nil
}
