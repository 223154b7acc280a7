package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

// standardStream, as a file's name, means standard input or output.
const standardStream = "-"

func newRotateKey() *cobra.Command {
	return auditedCommand("rotate-key", "Seal every stored secret again, under a new key", 0, func(ctx context.Context, s invocation) error {
		count, err := s.db.RotateKey(ctx)
		return s.finish(err, "Sealed %d secrets under a new key. Copy %s to any runner that has its own copy.", count, s.setup.KeyFile)
	})
}

func newExport() *cobra.Command {
	return databaseCommand("export FILE|-", "Write the database to a file; its secrets stay sealed", 1, func(ctx context.Context, s invocation) error {
		if used, err := s.db.InUse(ctx); err != nil || !used {
			return cmp.Or(err, errors.New("the database has no avatars' tables yet, so there is nothing to export"))
		}
		if s.args[0] == standardStream {
			return s.db.Export(ctx, s.OutOrStdout())
		}
		if info, err := os.Stat(s.args[0]); err == nil && !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a file: give a file's name, or - for standard output", s.args[0])
		}
		err := s.db.ExportTo(ctx, s.args[0])
		if err == nil {
			s.printStderr("Wrote %s. Its secrets open only with the key file %s.", s.args[0], s.setup.KeyFile)
		}
		return err
	})
}

func newImport() *cobra.Command {
	return databaseCommand("import FILE|-", "Replace the database's content with an export; runners must be stopped", 1, func(ctx context.Context, s invocation) error {
		dump := s.InOrStdin()
		if s.args[0] != standardStream {
			file, err := os.Open(s.args[0])
			if err != nil {
				return err
			}
			defer file.Close()
			dump = file
		}
		kept, err := s.db.Replace(ctx, dump)
		if kept != "" {
			s.printStderr("What the database held before is in %s.", kept)
		}
		return s.finish(err, "Imported.")
	})
}
