package store

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/waygate/waygate/proto"
)

// Decision is a review of one version of a script.
type Decision struct {
	ID int64
	// Review is Approved, Rejected or Withdrawn.
	Review Review
	// SHA256 identifies the content that was read. An approval needs it.
	SHA256 string
	// Seen is what Standing returned for the page on which the decision was made.
	Seen string
}

// Versions returns the versions of a script that the scope may see, newest first.
func (s *Store) Versions(ctx context.Context, sc Scope, of Script) ([]Script, error) {
	return versions(ctx, s.pool, sc, of)
}

func versions(ctx context.Context, q querier, sc Scope, of Script) ([]Script, error) {
	return queryAll(ctx, q, pgx.RowToStructByPos[Script], selectScripts(`''`)+visible+` AND s.author = $2 AND s.name = $3 ORDER BY s.version DESC`, sc.arg(), of.Author, of.Name)
}

// Standing returns a value that changes whenever someone decides on one of a script's versions, and
// not when a version is offered. It includes each decision's time, since a second decision can undo
// the first.
func Standing(versions []Script) string {
	var decided []string
	for _, v := range versions {
		if v.Reviewed != nil {
			decided = append(decided, fmt.Sprint(v.Version, v.Review, v.Reviewed.UnixMicro()))
		}
	}
	return strings.Join(decided, ",")
}

// Decide applies a decision, unless someone else has decided on any version of the script since its page was read.
// Only the operator may approve or reject, and the author's owner may also withdraw. An approval replaces any other version.
func (s *Store) Decide(ctx context.Context, sc Scope, d Decision) error {
	if err := sc.mustBeOperator(); err != nil && d.Review != Withdrawn {
		return err
	}
	return s.inTx(ctx, func(tx pgx.Tx) error {
		// Lock the author's row, to serialise its offers and the decisions on all its scripts.
		script, err := queryOne(ctx, tx, pgx.RowToStructByPos[Script], errNoScript, selectScripts(`''`)+byScope+` AND s.id = $2 FOR NO KEY UPDATE OF a`, sc.arg(), d.ID)
		if err != nil {
			return err
		}
		all, err := versions(ctx, tx, sc, script)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(all, func(v Script) bool { return v.ID == d.ID })
		switch {
		case i < 0:
			return errNoScript
		case Standing(all) != d.Seen, !all[i].Review.CanBecome(d.Review):
			return proto.Errorf(proto.Conflict, "someone has decided on this script since you opened it, so nothing was changed: this page shows how it stands now")
		case d.Review == Approved && script.SHA256 != d.SHA256:
			return proto.Errorf(proto.Conflict, "that is not the content that you read: read the script again")
		case d.Review != Approved:
			return execute(ctx, tx, errNoScript, `UPDATE scripts SET review = $2, reviewed = now() WHERE id = $1`, d.ID, d.Review)
		}
		err = execute(ctx, tx, nil, `UPDATE scripts SET review = 'superseded' WHERE author = $1 AND name = $2 AND review = 'approved'`, script.Author, script.Name)
		if err != nil {
			return err
		}
		return execute(ctx, tx, proto.Errorf(proto.TooLarge, "the library holds %d scripts, which is its limit: withdraw one", maxApproved),
			`UPDATE scripts SET review = 'approved', reviewed = now() WHERE id = $1 AND (SELECT count(*) FROM scripts WHERE review = 'approved') < $2`, d.ID, maxApproved)
	})
}

// CanBecome reports whether a decision can change a version's review from r to next.
func (r Review) CanBecome(next Review) bool {
	return next == Approved && r != Approved || next == Rejected && r == Offered || next == Withdrawn && r == Approved
}
