package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/waygate/waygate/internal/command"
	"github.com/waygate/waygate/internal/process"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/wire"
	mcrcon "github.com/waygate/waygate/services/mc-rcon"
	"github.com/waygate/waygate/services/waygate/internal/keyvalue"
)

func newScriptCommand() *cobra.Command {
	var worldDir, pngPath string
	var describe bool
	cmd := &cobra.Command{
		Use:   "script [NAME] [key=value...]",
		Short: "Run a Minecraft script with nothing else running, or list them",
		Example: "  waygate script\n" +
			"  waygate script render_map --describe\n" +
			"  waygate script find_block_entities block_id=chest x=0 z=0 --world-dir ~/server/world",
		Args: command.Arguments(0, math.MaxInt),
		RunE: run(func(ctx context.Context, p *process.Process, args []string) error {
			scripts, err := mcrcon.Scripts()
			if err != nil {
				return err
			}
			table := newTable()
			for _, script := range scripts {
				switch {
				case len(args) == 0:
					fmt.Fprintf(table, "%s\t%s\n", script.Name, wire.FirstSentence(script.Description))
				case script.Name == args[0] && describe:
					return describeCallable(script.Name, script.Description, script.InputSchema)
				case script.Name == args[0]:
					if worldDir != "" {
						p.Settings["WORLD_DIR"] = worldDir
					}
					return runScript(ctx, p, script.Name, script.InputSchema, args[1:], pngPath)
				}
			}
			if len(args) > 0 {
				return fmt.Errorf("unknown script %q; `waygate script` lists them", args[0])
			}
			return table.Flush()
		}),
	}
	cmd.Flags().StringVar(&worldDir, "world-dir", "", "the world's `folder`, instead of WORLD_DIR or the one in MC_DIR")
	cmd.Flags().BoolVar(&describe, "describe", false, "show the script's arguments instead of running it")
	addPNGFlag(cmd, &pngPath)
	return cmd
}

func runScript(ctx context.Context, p *process.Process, name string, schema json.RawMessage, words []string, pngPath string) error {
	scriptArguments, err := keyvalue.Parse(words, schema)
	if err != nil {
		return err
	}
	env := service.Definition{Name: "mc-rcon"}.Env(p.Settings, nil, p.Logger, p.Metrics)
	show, finish := showProgress[int]()
	result, png, err := mcrcon.RunScript(ctx, env, name, scriptArguments, show)
	finish()
	if err != nil {
		return err
	}
	return printReply(wire.Reply{Result: result, PNG: png}, pngPath)
}
