package live

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog"
)

const (
	// reportHead is how much of a crash report is read. The cause is in its first lines.
	reportHead = 16 << 10
	// sameCrash is the longest time between a report and a line of the log that are about the same
	// crash.
	sameCrash = 2 * time.Minute
)

var reportName = regexp.MustCompile(`^crash-(\d{4}-\d\d-\d\d_\d\d\.\d\d\.\d\d)-server\.txt$`)

type crash struct {
	At          time.Time `json:"at"`
	Reason      string    `json:"reason"`
	Description string    `json:"description,omitempty"`
	Cause       string    `json:"cause"`
	Report      string    `json:"report,omitempty"`
}

// readCrashReport adds what the newest crash report says, unless the logs have a later crash. A
// report often outlasts the log that mentions it.
func (h *healthResult) readCrashReport(serverDir string, zone *time.Location) error {
	dir := filepath.Join(serverDir, "crash-reports")
	entries, err := os.ReadDir(dir)
	if serverDir == "" || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range slices.Backward(entries) { // The names sort by time.
		match := reportName.FindStringSubmatch(entry.Name())
		if match == nil {
			continue
		}
		at, _ := time.ParseInLocation("2006-01-02_15.04.05", match[1], zone) // An impossible date counts as long ago.
		if logged := h.LastCrash; logged == nil || !logged.hasReport(entry.Name(), at) {
			if logged != nil && logged.At.After(at) {
				return nil
			}
			h.LastCrash = &crash{At: at, Reason: gamelog.CrashException}
		}
		return h.LastCrash.read(filepath.Join(dir, entry.Name()))
	}
	return err
}

// hasReport reports whether a report that was written at a time is about a crash from the log.
func (c *crash) hasReport(name string, at time.Time) bool {
	if c.Report != "" {
		return c.Report == name
	}
	return c.Reason != gamelog.CrashKilled && at.Sub(c.At).Abs() <= sameCrash
}

func (c *crash) read(report string) error {
	file, err := os.Open(report)
	if err != nil {
		return err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, reportHead))
	cause := regexp.MustCompile(`(?m)^Description: (.{1,200}).*\s+(.{1,300})`) // It is compiled here because it is large and seldom needed.
	if match := cause.FindStringSubmatch(gamelog.Clean(string(head))); match != nil {
		c.Description, c.Cause = strings.TrimSpace(match[1]), strings.TrimSpace(match[2])
	}
	if c.Report = filepath.Base(report); c.Description == "Watching Server" { // The watchdog gives its reports this description.
		c.Reason = gamelog.CrashHang
	}
	return err
}
