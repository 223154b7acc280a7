package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/waygate/waygate/internal/wire"
)

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func addPNGFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "png", "", "save the result's picture to this `file`, instead of a new one in the temporary folder")
}

// printReply prints a result, and saves its picture if it has one.
func printReply(reply wire.Reply, pngPath string) error {
	if len(reply.PNG) == 0 && pngPath != "" {
		fmt.Fprintln(os.Stderr, "The result has no picture, so", pngPath, "was not written")
	}
	if err := printJSON(reply.Result); err != nil || len(reply.PNG) == 0 {
		return err
	}
	if pngPath == "" {
		file, err := os.CreateTemp("", "waygate-*.png")
		if err != nil {
			return err
		}
		defer file.Close()
		pngPath = file.Name()
	}
	if err := os.WriteFile(pngPath, reply.PNG, 0o644); err != nil {
		return fmt.Errorf("save the picture: %w", err)
	}
	fmt.Fprintln(os.Stderr, "The picture is in", pngPath)
	return nil
}

// showProgress returns a function that draws a progress bar, and one that clears it. They draw on standard
// error, and only if that is a terminal.
func showProgress[N int | float64]() (show func(done, total N, message string), finish func()) {
	columns, _, _ := term.GetSize(int(os.Stderr.Fd())) // Without a terminal, columns is 0.
	drawn := false
	draw := func(line string) {
		if columns > 0 && (drawn || line != "") {
			drawn = true
			fmt.Fprintf(os.Stderr, "\r%-*.*s\r", columns-1, columns-1, line)
		}
	}
	show = func(done, total N, message string) { draw(progressLine(float64(done), float64(total), message)) }
	return show, func() { draw("") }
}

// progressLine returns a bar with a percentage, or without a total the amount done, and then the message.
func progressLine(done, total float64, message string) string {
	const cells = 24
	line := fmt.Sprintf("%.0f", done)
	if total > 0 {
		share := min(max(done/total, 0), 1)
		line = fmt.Sprintf("[%-*s] %3.0f%%", cells, strings.Repeat("=", int(share*cells)), share*100)
	}
	return line + " " + strings.Join(strings.FieldsFunc(message, unicode.IsControl), " ") // Control characters could steer the terminal.
}

func newTable() *tabwriter.Writer { return tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0) }
