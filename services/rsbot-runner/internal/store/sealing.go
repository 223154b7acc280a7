package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

var errNoKey = errors.New("the database has no sealing key yet")

// passwordOf returns the purpose under which an avatar's game password is sealed.
func passwordOf(name string) string { return "game password of " + name }

// credentialOf returns the purpose under which a credential is sealed. It includes the URL, so that whoever can
// write to the database cannot have the key sent elsewhere.
func credentialOf(owner string, provider avatar.Provider, baseURL string) string {
	return fmt.Sprintf("%s credential of %s for %q", provider, owner, baseURL)
}

// key returns the sealing key, and holds off a rotation until tx ends.
func (s *Store) key(ctx context.Context, tx pgx.Tx) (SealingKey, error) {
	id, err := queryOne(ctx, tx, pgx.RowTo[string], errNoKey, `SELECT key_id FROM sealing FOR SHARE`)
	if err != nil {
		return nil, err
	}
	return s.ring.Find(id)
}

// withKey runs do in a transaction, with the sealing key.
func (s *Store) withKey(ctx context.Context, do func(pgx.Tx, SealingKey) error) error {
	return s.inTx(ctx, func(tx pgx.Tx) error {
		key, err := s.key(ctx, tx)
		if err != nil {
			return err
		}
		return do(tx, key)
	})
}

// adoptKey gives a new database the key file's newest key.
func (s *Store) adoptKey(ctx context.Context, tx pgx.Tx) error {
	if _, err := s.key(ctx, tx); !errors.Is(err, errNoKey) {
		return err
	}
	newest, err := s.ring.Newest()
	if err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, `INSERT INTO sealing (key_id) VALUES ($1) ON CONFLICT DO NOTHING`, newest.ID()); err != nil {
		return err
	}
	// Read the key back, because another runner may have inserted its own first.
	_, err = s.key(ctx, tx)
	return err
}

// RotateKey seals every secret again under a new key, all or none, and returns how many there are.
func (s *Store) RotateKey(ctx context.Context) (count int, err error) {
	err = s.inTx(ctx, func(tx pgx.Tx) error {
		id, err := queryOne(ctx, tx, pgx.RowTo[string], errNoKey, `SELECT key_id FROM sealing FOR UPDATE`)
		if err != nil {
			return err
		}
		old, err := s.ring.Find(id)
		if err != nil {
			return err
		}
		next, err := s.ring.Add()
		if err != nil {
			return err
		}
		for _, column := range sealedColumns {
			resealed, err := column.reseal(ctx, tx, old, next)
			if err != nil {
				return err
			}
			count += resealed
		}
		return execute(ctx, tx, errNoKey, `UPDATE sealing SET key_id = $1`, next.ID())
	})
	return count, err
}

// sealedColumn is a column that holds secrets.
type sealedColumn struct {
	// read selects each secret, with an array of the values that identify its row.
	read string
	// write replaces the secret with $1, in the row that the array in $2 identifies.
	write   string
	purpose func(row []string) string
}

// sealedColumns are all such columns: game passwords, credentials and Discord's tokens.
var sealedColumns = []sealedColumn{
	{
		read:    `SELECT password, ARRAY[name] FROM avatars`,
		write:   `UPDATE avatars SET password = $1 WHERE name = ($2::text[])[1]`,
		purpose: func(row []string) string { return passwordOf(row[0]) },
	},
	{
		read:    `SELECT secret, ARRAY[owner, provider, base_url] FROM credentials`,
		write:   `UPDATE credentials SET secret = $1 WHERE owner = ($2::text[])[1] AND provider = ($2::text[])[2]`,
		purpose: func(row []string) string { return credentialOf(row[0], avatar.Provider(row[1]), row[2]) },
	},
	{
		read:    `SELECT discord_token, ARRAY[name] FROM owners WHERE discord_token IS NOT NULL FOR NO KEY UPDATE`,
		write:   `UPDATE owners SET discord_token = $1 WHERE name = ($2::text[])[1]`,
		purpose: func(row []string) string { return discordTokenOf(row[0]) },
	},
}

// reseal moves the column's secrets from one key to the next, and returns how many there are.
func (c sealedColumn) reseal(ctx context.Context, tx pgx.Tx, old, next SealingKey) (int, error) {
	type secret struct {
		Sealed []byte
		Row    []string
	}
	secrets, err := queryAll(ctx, tx, pgx.RowToStructByPos[secret], c.read)
	for _, s := range secrets {
		plain, err := old.Open(s.Sealed, c.purpose(s.Row))
		if err != nil {
			return 0, err
		}
		sealed, err := next.Seal(plain, c.purpose(s.Row))
		if err != nil {
			return 0, err
		}
		if err := execute(ctx, tx, nil, c.write, sealed, s.Row); err != nil {
			return 0, err
		}
	}
	return len(secrets), err
}
