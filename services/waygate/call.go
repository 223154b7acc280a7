package main

import (
	"context"
	"errors"
	"math"

	"github.com/spf13/cobra"

	"github.com/waygate/waygate/internal/command"
	"github.com/waygate/waygate/internal/process"
	"github.com/waygate/waygate/services/waygate/internal/keyvalue"
)

func newCallCommand() *cobra.Command {
	var pngPath string
	cmd := &cobra.Command{
		Use:   "call TOOL [key=value...]",
		Short: "Call a tool, and print its result as JSON",
		Example: "  waygate call hub_status\n" +
			"  waygate call mc_run_command command='time query daytime'\n" +
			"  waygate call mc_run_script name=find_block_entities args.block_id=chest args.limit=5",
		Args: command.Arguments(1, math.MaxInt),
		RunE: run(func(ctx context.Context, p *process.Process, args []string) error {
			front, err := frontClient(p, "")
			if err != nil {
				return err
			}
			tools, _, err := front.Tools(ctx)
			if err != nil {
				return err
			}
			tool, _ := findTool(tools, args[0]) // If it is not listed, the call fails with the reason.
			toolArguments, err := keyvalue.Parse(args[1:], tool.InputSchema)
			if err != nil {
				return err
			}
			show, finish := showProgress[float64]()
			reply, err := front.Call(ctx, args[0], toolArguments, show)
			finish()
			if err != nil && ctx.Err() != nil {
				return errors.New("interrupted; the call may have taken effect")
			}
			if err != nil {
				return err
			}
			return printReply(reply, pngPath)
		}),
	}
	addPNGFlag(cmd, &pngPath)
	return cmd
}
