package store

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/waygate/waygate/proto"
)

// A dump is plain text, so that it moves between PostgreSQL versions without pg_dump. It has a
// heading with the schema's version, each table's rows as COPY writes them, and an end line.
const (
	dumpHeading = "waygate avatars, format %d"
	dumpTable   = "table "
	dumpRowsEnd = `\.`
	dumpEnding  = "end"

	maxDumpLine = 4 << 20
	// loadingSchema is where a dump is loaded and migrated, before it replaces the real one.
	loadingSchema = Schema + "_loading"
)

var errCutShort = errors.New("the dump is cut short")

// tables returns a schema's tables in the order of their creation, in which each refers only to earlier ones.
func tables(ctx context.Context, tx pgx.Tx, schema string) ([]string, error) {
	return queryAll(ctx, tx, pgx.RowTo[string], `SELECT relname FROM pg_class
		WHERE relnamespace = $1::text::regnamespace AND relkind = 'r' AND relname NOT IN ($2, 'runners') ORDER BY oid`, schema, versionTable)
}

// Export writes the whole store as it is at one moment. Its secrets stay sealed.
func (s *Store) Export(ctx context.Context, w io.Writer) error {
	out := bufio.NewWriter(w)
	err := pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		version, err := storedVersion(ctx, tx)
		if err != nil {
			return err
		}
		names, err := tables(ctx, tx, Schema)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, dumpHeading+"\n", version)
		for _, name := range names {
			fmt.Fprintln(out, dumpTable+name)
			if _, err := tx.Conn().PgConn().CopyTo(ctx, out, `COPY `+pgx.Identifier{name}.Sanitize()+` TO STDOUT`); err != nil {
				return err
			}
			fmt.Fprintln(out, dumpRowsEnd)
		}
		fmt.Fprintln(out, dumpEnding)
		return out.Flush()
	})
	return classifyError(err)
}

// Import replaces the whole store with a dump of this or any earlier version. If it fails, nothing has changed.
func (s *Store) Import(ctx context.Context, r io.Reader) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxDumpLine)
	lines.Scan()
	var version int64
	if _, err := fmt.Sscanf(strings.TrimPrefix(lines.Text(), "\ufeff"), dumpHeading, &version); err != nil || version < 1 {
		return errors.New("this is not a dump that `waygate avatars export` wrote")
	}
	if err := checkVersion("the dump", version); err != nil {
		return err
	}
	dropLoading := func() error { return execute(ctx, s.pool, nil, `DROP SCHEMA IF EXISTS `+loadingSchema+` CASCADE`) }
	defer dropLoading() //nolint:errcheck // The next import drops the schema too.
	for _, step := range []func() error{
		dropLoading,
		func() error { return s.migrate(ctx, loadingSchema, version) },
		func() error { return s.inTx(ctx, func(tx pgx.Tx) error { return load(ctx, tx, lines) }) },
		func() error { return s.migrate(ctx, loadingSchema, math.MaxInt64) },
		func() error { return s.migrate(ctx, Schema, math.MaxInt64) },
		func() error { return s.inTx(ctx, func(tx pgx.Tx) error { return s.swapIn(ctx, tx) }) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	// Reset the pool, whose prepared statements refer to the old tables.
	s.pool.Reset()
	return nil
}

// load copies a dump's tables into loadingSchema.
func load(ctx context.Context, tx pgx.Tx, lines *bufio.Scanner) error {
	for lines.Scan() {
		if lines.Text() == dumpEnding {
			return continueIDs(ctx, tx)
		}
		name, ok := strings.CutPrefix(lines.Text(), dumpTable)
		if !ok {
			return fmt.Errorf("the dump is damaged at %.40q", lines.Text())
		}
		rows := &rowReader{lines: lines}
		_, err := tx.Conn().PgConn().CopyFrom(ctx, rows, `COPY `+pgx.Identifier{loadingSchema, name}.Sanitize()+` FROM STDIN`)
		if err != nil {
			return fmt.Errorf("the dump is damaged or cut short in the table %.40q: %w", name, err)
		}
	}
	return errors.Join(errCutShort, lines.Err())
}

// rowReader reads one table's rows.
type rowReader struct {
	lines   *bufio.Scanner
	pending []byte
}

func (r *rowReader) Read(p []byte) (int, error) {
	if len(r.pending) == 0 {
		if !r.lines.Scan() {
			return 0, errors.Join(errCutShort, r.lines.Err())
		}
		if r.lines.Text() == dumpRowsEnd {
			return 0, io.EOF
		}
		r.pending = []byte(r.lines.Text() + "\n")
	}
	n := copy(p, r.pending)
	r.pending = r.pending[n:]
	return n, nil
}

// continueIDs sets each identity column's sequence past the rows that were loaded.
func continueIDs(ctx context.Context, tx pgx.Tx) error {
	statements, err := queryAll(ctx, tx, pgx.RowTo[string], `
		SELECT format('SELECT setval(%L, max(%I)) FROM %I.%I', pg_get_serial_sequence(format('%I.%I', table_schema, table_name), column_name), column_name, table_schema, table_name)
		FROM information_schema.columns WHERE table_schema = $1 AND is_identity = 'YES'`, loadingSchema)
	if err != nil {
		return err
	}
	return execute(ctx, tx, nil, strings.Join(statements, ";"))
}

// swapIn replaces the real schema with the loaded one, unless a runner is using it.
func (s *Store) swapIn(ctx context.Context, tx pgx.Tx) error {
	var live int
	if err := tx.QueryRow(ctx, `SELECT count(*) FROM runners WHERE lease > now()`).Scan(&live); err != nil {
		return err
	}
	if live > 0 {
		return proto.Errorf(proto.Conflict, "%d runners are using the database: stop them, and wait half a minute if one was killed", live)
	}
	err := execute(ctx, tx, nil, `DROP SCHEMA `+Schema+` CASCADE; ALTER SCHEMA `+loadingSchema+` RENAME TO `+Schema+`; UPDATE avatars SET holder = NULL`)
	if err != nil {
		return err
	}
	return s.adoptKey(ctx, tx)
}
