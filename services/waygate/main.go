// Command waygate runs all of Waygate in one process, and is the operator's CLI.
package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/waygate/waygate/internal/command"
	"github.com/waygate/waygate/internal/process"
	"github.com/waygate/waygate/internal/version"
	mcrcon "github.com/waygate/waygate/services/mc-rcon"
	rsbotrunner "github.com/waygate/waygate/services/rsbot-runner"
)

func main() {
	process.Exit("waygate", newRoot().ExecuteContext)
}

func newRoot() *cobra.Command {
	root := command.Root("waygate")
	root.Short = "Waygate connects AI assistants to games"
	root.Long = "Waygate connects AI assistants to games. Start with `waygate up`.\n\nSettings come from the environment, then .env here, then .env in the data folder."
	root.Version = version.String()
	root.SetVersionTemplate("waygate {{.Version}}\n")
	root.AddCommand(
		newUpCommand(), newHubCommand(), newStdioCommand(), newToolsCommand(), newCallCommand(),
		newTokenCommand(), newLoginCommand(), newJoinCommand(), newRunCommand(), newForgetCommand(), newDoctorCommand(), newScriptCommand(),
		newApprovalsCommand(), newNotifyCommand(),
		newPermissionsCommand(), newProvisionCommand(), newBackupCommand(), newRestoreCommand(), mcrcon.SnapshotCommand(showProgress[int]), newAcceptLossCommand(), rsbotrunner.Command(),
		&cobra.Command{
			Use: "version", Short: "Print the version", Args: command.Arguments(0, 0),
			Run: func(*cobra.Command, []string) { fmt.Println("waygate", version.String()) },
		},
	)
	return root
}

// run adapts a command's body to cobra's RunE. It loads the settings and the logger first.
func run(body func(ctx context.Context, p *process.Process, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		p, err := process.Load("waygate")
		if err != nil {
			return err
		}
		return body(cmd.Context(), p, args)
	}
}

// inCompose reports whether this is the CLI container of docker-compose.yml,
// where some advice differs.
func inCompose(p *process.Process) bool { return p.Settings["WAYGATE_COMPOSE"] != "" }
