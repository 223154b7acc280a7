package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/waygate/waygate/internal/command"
	"github.com/waygate/waygate/internal/process"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/waygate/internal/client"
)

func newToolsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "tools [TOOL]",
		Short: "List the tools, or show one tool's arguments",
		Args:  command.Arguments(0, 1),
		RunE: run(func(ctx context.Context, p *process.Process, args []string) error {
			front, err := frontClient(p, "")
			if err != nil {
				return err
			}
			tools, raw, err := front.Tools(ctx)
			switch {
			case err != nil:
				return err
			case len(args) == 1:
				return describeTool(tools, args[0], asJSON)
			case asJSON:
				return printJSON(raw)
			}
			table := newTable()
			for _, tool := range tools {
				fmt.Fprintf(table, "%s\t%s\n", tool.Name, wire.FirstSentence(tool.Description))
			}
			return table.Flush()
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with the schemas")
	return cmd
}

func findTool(tools []client.Tool, name string) (client.Tool, bool) {
	i := slices.IndexFunc(tools, func(tool client.Tool) bool { return tool.Name == name })
	if i < 0 {
		return client.Tool{}, false
	}
	return tools[i], true
}

func describeTool(tools []client.Tool, name string, asJSON bool) error {
	tool, ok := findTool(tools, name)
	if !ok {
		return fmt.Errorf("unknown tool %q; `waygate tools` lists them", name)
	}
	if asJSON {
		return printJSON(tool)
	}
	return describeCallable(tool.Name, tool.Description, tool.InputSchema)
}

// describeCallable prints what a tool or a script does, and its arguments.
func describeCallable(title, description string, inputSchema json.RawMessage) error {
	fmt.Printf("%s\n\n%s\n\n", title, description)
	var schema struct {
		Required   []string
		Properties map[string]struct {
			Type        json.RawMessage
			Description string
			Enum        json.RawMessage
		}
	}
	if err := json.Unmarshal(inputSchema, &schema); err != nil {
		return err
	}
	table := newTable()
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		property := schema.Properties[name]
		kind := strings.ReplaceAll(string(property.Type), `"`, "")
		if slices.Contains(schema.Required, name) {
			kind += ", required"
		}
		if len(property.Enum) > 0 {
			property.Description += " One of " + string(property.Enum) + "."
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\n", name, kind, property.Description)
	}
	return table.Flush()
}
