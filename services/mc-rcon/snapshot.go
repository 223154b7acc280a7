package mcrcon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/waygate/waygate/internal/command"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/process"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/server/instance"
	"github.com/waygate/waygate/services/mc-rcon/internal/snapshot"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
)

const timeLayout = "2006-01-02 15:04 MST"

// ProgressBar starts a progress display. It returns a function that updates the display and one that
// removes it.
type ProgressBar func() (show func(done, total int, message string), finish func())

// SnapshotCommand returns `waygate snapshot`. Its commands work on the store's files, whether
// or not Waygate is running.
func SnapshotCommand(bar ProgressBar) *cobra.Command {
	c := &snapshotCLI{bar: bar}
	export := c.command("export ID DIR", "Write a snapshot as a new world folder; ID may be a time, or latest", 2, c.export)
	export.Example = "  waygate snapshot export latest ~/server/world-restored\n  waygate snapshot export 'yesterday 20:00' /tmp/world"
	export.Flags().BoolVar(&c.skipDamaged, "skip-damaged", false, "leave out damaged chunks and files, instead of failing")
	importing := c.command("import PATH", "Store a backup, as a folder, .zip or .tar.gz, as a snapshot", 1, c.importBackup)
	importing.Flags().StringVar(&c.world, "world", "", "the `name` of the world's folder, if the backup holds several")
	importing.Flags().StringVar(&c.time, "time", "", "`when` the backup was made, instead of when the game last saved it")
	group := command.Group("snapshot", "List, export, verify and import snapshots of the Minecraft world",
		c.command("list", "List the snapshots", 0, c.list),
		export,
		c.command("verify", "Check that every snapshot can be read", 0, c.verify),
		importing,
		c.command("delete ID", "Remove a snapshot", 1, c.delete),
	)
	group.Long = group.Short + ".\n\nTo take one, run `waygate script snapshot_world`, or set MC_SNAPSHOT_EVERY=1h."
	return group
}

// ImportSnapshot stores the backup at path as the snapshot of a time, as `waygate snapshot
// import` does. env needs only Settings.
func ImportSnapshot(ctx context.Context, env service.Env, path string, at time.Time) error {
	server, err := instance.Open(env)
	if err != nil {
		return err
	}
	defer server.Close()
	_, err = server.Snapshots().Import(ctx, snapshot.Backup{Path: path, Time: at}, nil)
	return err
}

// snapshotCLI is the state of one run of `waygate snapshot`.
type snapshotCLI struct {
	bar         ProgressBar
	skipDamaged bool
	world, time string

	// These are set before a command's body runs.
	settings config.Settings
	store    snapshot.Store
	worldDir string
	out      io.Writer
}

func (c *snapshotCLI) command(use, short string, arguments int, body func(context.Context, []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: command.Arguments(arguments, arguments), RunE: func(cmd *cobra.Command, args []string) error {
		p, err := process.Load("waygate")
		if err != nil {
			return err
		}
		server, err := instance.Open(service.Definition{Name: "mc-rcon"}.Env(p.Settings, nil, p.Logger, p.Metrics))
		if err != nil {
			return err
		}
		defer server.Close()
		c.settings, c.store, c.worldDir, c.out = p.Settings, server.Snapshots().Store, server.Setup.WorldDir(), cmd.OutOrStdout()
		return body(cmd.Context(), args)
	}}
}

func (c *snapshotCLI) list(context.Context, []string) error {
	infos, err := c.store.List()
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0)
	if len(infos) > 0 {
		fmt.Fprintln(table, "ID\tTIME\tKIND\tVERSION\tWORLD\tADDED")
	}
	for _, info := range infos {
		if info.Problem != "" {
			info.Kind = "damaged"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", info.ID, info.Time.Local().Format(timeLayout), info.Kind, info.Version, snapshot.Size(info.WorldBytes), snapshot.Size(info.AddedBytes))
	}
	fmt.Fprintf(table, "Snapshots in %s: %d, which take %s.\n", c.store.Dir, len(infos), snapshot.Size(c.store.DiskBytes()))
	return table.Flush()
}

func (c *snapshotCLI) export(ctx context.Context, args []string) error {
	dir, err := c.exportPath(args[1])
	if err != nil {
		return err
	}
	reader, err := c.store.Reader(ctx)
	if err != nil {
		return err
	}
	defer reader.Close()
	info, err := toolbox.ChooseSnapshot(reader.Snapshots, args[0], c.worldDir, time.Now())
	if err != nil {
		return err
	}
	chosen, err := reader.Open(info.ID)
	if err != nil {
		return err
	}
	show, finish := c.bar()
	exported, err := chosen.Export(ctx, dir, c.skipDamaged, show)
	finish()
	switch {
	case errors.Is(err, snapshot.ErrDamaged):
		return fmt.Errorf("%w\nNothing was exported. --skip-damaged exports the rest, and `waygate snapshot verify` shows which snapshots are whole", err)
	case errors.Is(err, syscall.EROFS) && c.inCompose():
		return notOnVolume(dir)
	case err != nil:
		return err
	}
	fmt.Fprintf(c.out, "Exported snapshot %s, of %s, to %s.\n", info.ID, info.Time.Local().Format(timeLayout), strings.Join(exported.Folders, ", "))
	c.printNote(info)
	for _, path := range exported.Skipped {
		fmt.Fprintf(c.out, "Damaged, and so missing or incomplete: %s\n", path)
	}
	fmt.Fprintf(c.out, "To play it, stop the server, put it in the server's folder, and set level-name=%s in server.properties.\n", filepath.Base(dir))
	return nil
}

func (c *snapshotCLI) printNote(info snapshot.Info) {
	if info.Note != "" {
		fmt.Fprintln(c.out, "About the snapshot:", info.Note)
	}
	if w, err := world.Open(c.worldDir); c.worldDir != "" && err == nil && info.HasOtherSeed(w.Seed()) {
		fmt.Fprintf(c.out, "It is another world than %s: its seed differs. diff_area and the restores use it only by its id.\n", c.worldDir)
	}
}

func (c *snapshotCLI) inCompose() bool { return c.settings["WAYGATE_COMPOSE"] != "" }

// exportPath resolves the folder for an export. It refuses a place where the export would be lost, or
// copied into every backup or snapshot.
func (c *snapshotCLI) exportPath(name string) (string, error) {
	dir, err := config.Path(name)
	if err != nil {
		return "", err
	}
	inside := func(parent string) bool {
		return parent != "" && datadir.Within(parent, dir)
	}
	switch {
	case c.inCompose() && (inside("/tmp") || inside("/dev") || inside(c.settings.DataDir())):
		return "", notOnVolume(dir)
	case inside(c.settings.DataDir()) || inside(c.store.Dir):
		return "", fmt.Errorf("%s is inside Waygate's own data: export to another folder", dir)
	case inside(c.worldDir) && dir != c.worldDir:
		return "", fmt.Errorf("%s is inside the world, where each snapshot would copy it: export to a folder beside the world", dir)
	}
	return dir, nil
}

func notOnVolume(dir string) error {
	return fmt.Errorf("%s is not on a volume that you can reach afterwards. Export into the server's folder with "+
		"`docker compose run --rm mc-rcon snapshot export ID /minecraft/world-restored`, or mount a folder with -v", dir)
}

func (c *snapshotCLI) verify(ctx context.Context, _ []string) error {
	reader, err := c.store.Reader(ctx)
	if err != nil {
		return err
	}
	defer reader.Close()
	if len(reader.Snapshots) == 0 {
		return fmt.Errorf("there is no snapshot to verify in %s: check MC_SNAPSHOT_DIR and MC_NAME", c.store.Dir)
	}
	show, finish := c.bar()
	verified, err := reader.Verify(ctx, show)
	finish()
	if err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(verified.Damaged)) {
		const mostNamed = 5
		files := verified.Damaged[id]
		fmt.Fprintf(c.out, "%s has damaged files (%d): %s\n", id, len(files), strings.Join(files[:min(len(files), mostNamed)], ", "))
	}
	if len(verified.Damaged) > 0 {
		return fmt.Errorf("%d of %d snapshots are damaged. Check the disk, and take a new snapshot, which will be whole. `export --skip-damaged` saves the rest of a damaged one",
			len(verified.Damaged), len(reader.Snapshots))
	}
	fmt.Fprintf(c.out, "Every snapshot is whole. Checked: %d, with %s of content.\n", len(reader.Snapshots), snapshot.Size(verified.Bytes))
	return nil
}

func (c *snapshotCLI) importBackup(ctx context.Context, args []string) (err error) {
	backup := snapshot.Backup{World: c.world}
	if backup.Path, err = config.Path(args[0]); err != nil {
		return err
	}
	if c.time != "" {
		period, err := toolbox.ParseTime("--time", c.time, time.Now())
		if err != nil {
			return err
		}
		backup.Time = period.First
	}
	show, finish := c.bar()
	info, err := c.store.Import(ctx, backup, show)
	finish()
	if err != nil {
		return err
	}
	fmt.Fprintf(c.out, "Imported %d files as snapshot %s, of %s. It added %s to the store.\n", info.Files, info.ID, info.Time.Local().Format(timeLayout), snapshot.Size(info.AddedBytes))
	c.printNote(info)
	return nil
}

func (c *snapshotCLI) delete(ctx context.Context, args []string) error {
	writer, err := c.store.Writer(ctx)
	if err != nil {
		return err
	}
	defer writer.Close()
	if err := writer.Delete(ctx, args[0]); err != nil {
		return err
	}
	fmt.Fprintf(c.out, "Removed snapshot %s.\n", args[0])
	_, err = writer.Prune(ctx, snapshot.Retention{})
	return err
}
