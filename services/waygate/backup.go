package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/waygate/waygate/internal/command"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/hub"
	"github.com/waygate/waygate/internal/process"
	"github.com/waygate/waygate/services/waygate/internal/backup"
)

// standardStream, as a file's name, means standard input or output.
const standardStream = "-"

func newBackupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup [FILE|-]",
		Short: "Write all stored data to one archive; Waygate may be running",
		Long: "Write all stored data to one archive; Waygate may be running. The default name is\n" +
			"waygate-backup-DATE-TIME.tar.gz, and - is standard output. The archive holds secrets.\n" +
			"World snapshots are left out.",
		Args: command.Arguments(0, 1),
		RunE: run(func(ctx context.Context, p *process.Process, args []string) error {
			if p.Settings["WAYGATE_URL"] != "" {
				fmt.Fprintln(os.Stderr, "Warning: this copies this machine's data folder, and not the Waygate at WAYGATE_URL.")
			}
			name := "waygate-backup-" + time.Now().Format("20060102-150405") + ".tar.gz"
			if len(args) == 1 {
				name = args[0]
			}
			manifest, err := writeBackup(ctx, p, name)
			if errors.Is(err, backup.ErrAvatars) && inCompose(p) {
				return fmt.Errorf("%w\nStart it with `docker compose up -d rsbot-database`, and back up again", err)
			}
			if err != nil {
				return hub.ExplainFullDisk(p.Settings.DataDir(), err)
			}
			if name == standardStream {
				name = "standard output"
			}
			fmt.Fprintf(os.Stderr, "Backed up %d streams and %d files to %s. Keep it private: it holds the hub's key.\n", len(manifest.Streams), manifest.Files, name)
			if warning := manifest.Warning(); warning != "" {
				fmt.Fprintln(os.Stderr, warning)
			}
			if dir := backup.SnapshotsDir(p.Settings); dir != "" {
				fmt.Fprintf(os.Stderr, "World snapshots are left out, because of their size. They are in %s, which you can copy separately.\n", dir)
			}
			return nil
		}),
	}
}

// writeBackup writes an archive to standard output, or atomically to the named file.
func writeBackup(ctx context.Context, p *process.Process, name string) (manifest backup.Manifest, err error) {
	if name == standardStream {
		if term.IsTerminal(int(os.Stdout.Fd())) {
			return manifest, errors.New("standard output is a terminal: send it to a file, and with docker add -T")
		}
		return backup.Write(ctx, p, os.Stdout)
	}
	path, err := archivePath(p.Settings, name)
	if err != nil {
		return manifest, err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return manifest, fmt.Errorf("%s is not a file: give a file's name, or - for standard output", name)
	}
	if err := backup.CheckReplaceable(path); err != nil {
		return manifest, err
	}
	// The archive is written to a temporary file, so that an earlier one of that name stays until the new
	// one is complete.
	partial, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.partial")
	if err != nil {
		return manifest, fmt.Errorf("cannot write %s: %w", name, errors.Unwrap(err))
	}
	defer os.Remove(partial.Name())
	manifest, err = backup.Write(ctx, p, partial)
	if err := errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return manifest, err
	}
	return manifest, os.Rename(partial.Name(), path)
}

// archivePath returns the absolute path of an archive, which must be outside the data folder.
func archivePath(settings config.Settings, name string) (string, error) {
	path, err := config.Path(name)
	if err == nil && datadir.Within(settings.DataDir(), path) {
		err = fmt.Errorf("%s is inside the data folder, where it would count as data: keep archives somewhere else", path)
	}
	return path, err
}

func newRestoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "restore FILE|-",
		Short: "Replace the stored data with an archive's; Waygate must be stopped",
		Long: "Replace the stored data with an archive's; Waygate must be stopped. - is standard input.\n" +
			"The whole archive is checked first, and the old data is set aside, not deleted.",
		Args: command.Arguments(1, 1),
		RunE: run(func(ctx context.Context, p *process.Process, args []string) error {
			archive, err := openArchive(p.Settings, args[0])
			if err != nil {
				return err
			}
			defer archive.Close()
			unlock, err := lockFolder(ctx, p)
			if errors.Is(err, datadir.ErrLocked) {
				return fmt.Errorf("Waygate is running in %s: stop it, and restore then", p.Settings.DataDir())
			}
			if err != nil {
				return err
			}
			defer unlock() //nolint:errcheck // the lock ends with the process in any case
			restored, err := backup.Restore(ctx, p, archive)
			if err != nil {
				return err
			}
			fmt.Printf("Restored %d streams and %d files, as they were on %s.\n",
				len(restored.Streams), restored.Files, restored.Created.Local().Format("2006-01-02 at 15:04 MST"))
			for _, note := range restored.Notes {
				fmt.Println(note)
			}
			return nil
		}),
	}
}

func openArchive(settings config.Settings, name string) (*os.File, error) {
	if name != standardStream {
		path, err := archivePath(settings, name)
		if err != nil {
			return nil, err
		}
		return os.Open(path)
	}
	if term.IsTerminal(int(os.Stdin.Fd())) {
		return nil, errors.New("standard input is a terminal: redirect it from an archive, and with docker add -T")
	}
	return os.Stdin, nil
}
