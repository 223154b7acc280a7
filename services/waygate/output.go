package main

import (
	"encoding/json"
	"fmt"
	"io"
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

// progressBar draws on standard error, and only if that is a terminal.
type progressBar struct {
	columns int // It is 0 without a terminal.
	drawn   bool
}

func newProgressBar() *progressBar {
	columns, _, _ := term.GetSize(int(os.Stderr.Fd())) // On an error, columns is 0.
	return &progressBar{columns: columns}
}

func (b *progressBar) show(report wire.ProgressReport) {
	if b.columns == 0 {
		return
	}
	const cells = 24
	line := fmt.Sprintf("%.0f", report.Done)
	if report.Total > 0 {
		share := min(max(report.Done/report.Total, 0), 1)
		line = fmt.Sprintf("[%-*s] %3.0f%%", cells, strings.Repeat("=", int(share*cells)), share*100)
	}
	message := strings.Join(strings.FieldsFunc(report.Message, unicode.IsControl), " ") // Control characters could steer the terminal.
	b.draw(line + " " + message)
}

// showProgress returns a function that draws a progress bar, and one that clears it.
func showProgress() (show func(done, total int, message string), finish func()) {
	bar := newProgressBar()
	return func(done, total int, message string) {
		bar.show(wire.ProgressReport{Done: float64(done), Total: float64(total), Message: message})
	}, bar.clear
}

func (b *progressBar) clear() {
	if b.drawn {
		b.draw("")
	}
}

func (b *progressBar) draw(line string) {
	b.drawn = true
	fmt.Fprintf(os.Stderr, "\r%-*.*s\r", b.columns-1, b.columns-1, line)
}

func newTable(out io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(out, 0, 0, 2, ' ', 0) }
