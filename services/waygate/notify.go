package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/command"
	"github.com/waygate/waygate/internal/process"
	"github.com/waygate/waygate/internal/service"
)

func newNotifyCommand() *cobra.Command {
	return command.Group("notify", "Try the destinations in WAYGATE_NOTIFY, and list what they are told",
		&cobra.Command{Use: "test", Short: "Have the front send a message to each destination", Args: command.Arguments(0, 0), RunE: run(testNotifications)},
		&cobra.Command{Use: "kinds", Short: "List the kinds of notification, and which destinations get each", Args: command.Arguments(0, 0), RunE: run(listNotificationKinds)},
	)
}

func testNotifications(ctx context.Context, p *process.Process, _ []string) error {
	result, err := ask(ctx, p, admin.TestNotifications, admin.None{})
	if err != nil {
		return err
	}
	if len(result.Tests) == 0 {
		return errors.New("the running Waygate has no destinations: set WAYGATE_NOTIFY, such as to ntfy://ntfy.sh/TOPIC, and restart it")
	}
	if _, err := askForKinds(ctx, p); err != nil {
		return err
	}
	failed := 0
	for _, test := range result.Tests {
		if test.Error == "" {
			fmt.Printf("Destination %s: sent.\n", test.Destination)
			continue
		}
		failed++
		fmt.Printf("Destination %s: FAILED: %s\n", test.Destination, test.Error)
	}
	fmt.Println("These are the destinations that Waygate started with. Restart it after you change WAYGATE_NOTIFY.")
	if failed > 0 {
		return fmt.Errorf("%d of %d destinations failed", failed, len(result.Tests))
	}
	return nil
}

// askForKinds asks the front for the kinds of notification. It prints a warning if a setting names an
// unknown kind, because a typo there turns notifications off.
func askForKinds(ctx context.Context, p *process.Process) (admin.Kinds, error) {
	list, err := ask(ctx, p, admin.NotificationKinds, admin.None{})
	if warning := list.Warning(); warning != "" {
		fmt.Fprintf(os.Stderr, "Warning: %s.\n", warning)
	}
	return list, err
}

// notificationFindings returns what doctor says of the destinations. It sends nothing to them.
func notificationFindings(list admin.Kinds) (findings []service.Finding) {
	const check = "notifications"
	if warning := list.Warning(); warning != "" {
		findings = append(findings, service.Finding{Check: check, Level: service.Problem, Detail: warning, Fix: "correct WAYGATE_NOTIFY_KINDS, or kinds= in WAYGATE_NOTIFY, and restart Waygate"})
	}
	for _, last := range list.Destinations {
		finding := service.Finding{Check: check, Detail: "destination " + last.Destination + " is set; `waygate notify test` tries it"}
		if last.Error != "" {
			finding = service.Finding{
				Check: check, Level: service.Problem, Detail: "the last message to destination " + last.Destination + " failed: " + last.Error,
				Fix: "check its URL in WAYGATE_NOTIFY, and try it with `waygate notify test`",
			}
		}
		findings = append(findings, finding)
	}
	return findings
}

func listNotificationKinds(ctx context.Context, p *process.Process, _ []string) error {
	list, err := askForKinds(ctx, p)
	if err != nil {
		return err
	}
	table := newTable()
	fmt.Fprintln(table, "KIND\tDEFAULT\tDESTINATIONS\tTITLE")
	for _, kind := range list.Kinds {
		byDefault := "no"
		if kind.Default {
			byDefault = "yes"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", kind.Name, byDefault, cmp.Or(strings.Trim(fmt.Sprint(kind.Destinations), "[]"), "-"), kind.Title)
	}
	return table.Flush()
}
