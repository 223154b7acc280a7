package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/waygate/waygate/proto"
)

// These are the limits of the skill library.
const (
	maxWaitingOffers = 20  // This is for each avatar.
	maxScriptNames   = 100 // This is for each avatar.
	maxApproved      = 200
)

// Review is the state of one version of a script in the operator's review.
type Review string

// These are the states of a review.
const (
	Offered   Review = "offered"
	Approved  Review = "approved"
	Rejected  Review = "rejected"
	Withdrawn Review = "withdrawn"
	// Superseded means that the version was approved, and that another has been approved since.
	Superseded Review = "superseded"
)

// Script is one version of a script that an avatar offered to the skill library.
// Its content never changes: a change is another version, with another ID.
type Script struct {
	ID      int64  `json:"id"`
	Author  string `json:"author"`
	Name    string `json:"name"`
	Version int    `json:"version"`
	Summary string `json:"summary"`
	// Content is left out of lists.
	Content string    `json:"content,omitempty"`
	SHA256  string    `json:"sha256"`
	Review  Review    `json:"review"`
	Offered time.Time `json:"offered"`
	// Owner is the author's owner. It is not shown to other owners.
	Owner string `json:"-"`
	// Reviewed is when someone last decided on this version. It is nil until then.
	Reviewed *time.Time `json:"-"`
}

func selectScripts(content string) string {
	return `SELECT s.id, s.author, s.name, s.version, s.summary, ` + content + `, s.sha256, s.review, s.offered, a.owner, s.reviewed
		FROM scripts s JOIN avatars a ON a.name = s.author WHERE `
}

// byScope is an SQL condition. It holds for a script whose author, deleted or not, the scope in $1 covers.
const byScope = `($1::text IS NULL OR a.owner = $1)`

// visible is an SQL condition. It holds for an approved script, and for any other whose author the scope in $1
// covers.
const visible = `(s.review = 'approved' OR ` + byScope + `)`

var errNoScript = proto.Errorf(proto.NotFound, "there is no such script; its author may have changed it since")

// Scripts returns the approved scripts, and all those by the scope's own avatars.
func (s *Store) Scripts(ctx context.Context, sc Scope) ([]Script, error) {
	return queryAll(ctx, s.pool, pgx.RowToStructByPos[Script], selectScripts(`''`)+visible+` ORDER BY s.name, s.author, s.version DESC`, sc.arg())
}

// Script returns a script with its content, if Scripts would list it.
func (s *Store) Script(ctx context.Context, sc Scope, id int64) (Script, error) {
	return queryOne(ctx, s.pool, pgx.RowToStructByPos[Script], errNoScript, selectScripts(`s.content`)+visible+` AND s.id = $2`, sc.arg(), id)
}

// Offer stores a version of one of the avatar's scripts for review, in place of any that was
// waiting. It returns the version, or 0 if that content has been offered before.
func (c Claim) Offer(ctx context.Context, name, summary, content string) (version int, err error) {
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
	err = c.inTx(ctx, func(tx pgx.Tx) error {
		var known bool
		var latest, waiting, names int
		err := tx.QueryRow(ctx, `
			SELECT coalesce(bool_or(name = $2 AND sha256 = $3), false), coalesce(max(version) FILTER (WHERE name = $2), 0),
			       count(*) FILTER (WHERE name <> $2 AND review = 'offered'), count(DISTINCT name) FILTER (WHERE name <> $2)
			FROM scripts WHERE author = $1`, c.name, name, sum).Scan(&known, &latest, &waiting, &names)
		switch {
		case err != nil:
			return err
		case waiting >= maxWaitingOffers && !known:
			return proto.Errorf(proto.TooLarge, "%d offers are already waiting for review", waiting)
		case names >= maxScriptNames && !known:
			return proto.Errorf(proto.TooLarge, "an avatar can offer %d scripts in all", names)
		}
		err = execute(ctx, tx, nil, `DELETE FROM scripts WHERE author = $1 AND name = $2 AND review = 'offered' AND sha256 <> $3`, c.name, name, sum)
		if err != nil || known {
			return err
		}
		version = latest + 1
		return execute(ctx, tx, nil, `INSERT INTO scripts (author, name, version, summary, content, sha256) VALUES ($1, $2, $3, $4, $5, $6)`,
			c.name, name, version, summary, content, sum)
	})
	return version, err
}
