package store

import "context"

// keptEntries is the length of an avatar's feed.
const keptEntries = 2000

// pruning is the statements that cap the tables other than the feed. The docs list the same limits.
var pruning = []string{
	`DELETE FROM sessions WHERE expires < now()`,
	`DELETE FROM invitations WHERE expires < now()`,
	`DELETE FROM runners WHERE lease < now() - interval '1 day'`,
	`DELETE FROM audit_outbox WHERE id <= (SELECT max(id) - 10000 FROM audit_outbox)`,
	`DELETE FROM charges WHERE made < now() - interval '30 days'`,
	`DELETE FROM spend WHERE day < current_date - 400`,
	`DELETE FROM goals WHERE id IN (
		SELECT id FROM (SELECT id, row_number() OVER (PARTITION BY avatar ORDER BY id DESC) AS age FROM goals WHERE outcome <> 'active') g WHERE age > 500)`,
	`DELETE FROM progress WHERE hour < now() - interval '2 years'`,
	`DELETE FROM progress p WHERE hour < now() - interval '14 days' AND EXISTS (
		SELECT FROM progress earlier WHERE earlier.avatar = p.avatar AND earlier.hour >= date_trunc('day', p.hour) AND earlier.hour < p.hour)`,
	`DELETE FROM scripts WHERE id IN (
		SELECT id FROM (SELECT id, review, row_number() OVER (PARTITION BY author, name ORDER BY version DESC) AS age FROM scripts) s
		WHERE age > 5 AND review <> 'approved')`,
}

// Prune removes what has expired or is past its limit.
func (s *Store) Prune(ctx context.Context) error {
	for _, statement := range pruning {
		if err := execute(ctx, s.pool, nil, statement); err != nil {
			return err
		}
	}
	return nil
}
