package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

// Audited records an operator's action, runs it, and records its outcome. The records wait in the
// database for ForwardAudit, so that an operator can act while the hub is down.
func (s *Store) Audited(ctx context.Context, caller, action, arguments string, do func() error) error {
	record := wire.Audit{
		CallID: wire.NewID(), Tool: action, Caller: caller, Role: proto.Admin, Needed: proto.Admin,
		Arguments: arguments, Outcome: wire.OutcomeStarted,
	}
	queue := func() error {
		return execute(ctx, s.pool, nil, `INSERT INTO audit_outbox (record) VALUES ($1)`, record.Encode())
	}
	if err := queue(); err != nil {
		return err
	}
	err := do()
	record.Outcome = wire.OutcomeOf(err)
	_ = queue() // If this fails, the log shows an action that began and has no outcome.
	return err
}

// ForwardAudit passes the waiting records to publish, oldest first, and removes them once it has taken them all.
// After a failure it passes some again, so publish must ignore a record that it has had.
func (s *Store) ForwardAudit(ctx context.Context, publish func(record []byte) error) error {
	return s.inTx(ctx, func(tx pgx.Tx) error {
		records, err := queryAll(ctx, tx, pgx.RowTo[[]byte], `WITH taken AS (
			DELETE FROM audit_outbox WHERE id IN (SELECT id FROM audit_outbox ORDER BY id LIMIT 100) RETURNING id, record)
			SELECT record FROM taken ORDER BY id`)
		for i := 0; err == nil && i < len(records); i++ {
			err = publish(records[i])
		}
		return err
	})
}
