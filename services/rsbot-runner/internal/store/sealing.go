package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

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
		secrets, err := sealedSecrets(ctx, tx)
		if err != nil {
			return err
		}
		for _, secret := range secrets {
			if err := secret.reseal(ctx, tx, old, next); err != nil {
				return err
			}
		}
		count = len(secrets)
		return execute(ctx, tx, errNoKey, `UPDATE sealing SET key_id = $1`, next.ID())
	})
	return count, err
}

// sealedSecret is one sealed value, and the statement that replaces it.
type sealedSecret struct {
	sealed  []byte
	purpose string
	update  string
	where   []any
}

// sealedSecrets returns every sealed value in the database: game passwords, credentials and Discord's tokens.
func sealedSecrets(ctx context.Context, tx pgx.Tx) ([]sealedSecret, error) {
	passwords, err := queryAll(ctx, tx, func(row pgx.CollectableRow) (secret sealedSecret, err error) {
		var name string
		err = row.Scan(&name, &secret.sealed)
		secret.purpose, secret.where = passwordOf(name), []any{name}
		secret.update = `UPDATE avatars SET password = $1 WHERE name = $2`
		return secret, err
	}, `SELECT name, password FROM avatars`)
	if err != nil {
		return nil, err
	}
	credentials, err := queryAll(ctx, tx, func(row pgx.CollectableRow) (secret sealedSecret, err error) {
		var owner, baseURL string
		var provider avatar.Provider
		err = row.Scan(&owner, &provider, &baseURL, &secret.sealed)
		secret.purpose, secret.where = credentialOf(owner, provider, baseURL), []any{owner, provider}
		secret.update = `UPDATE credentials SET secret = $1 WHERE owner = $2 AND provider = $3`
		return secret, err
	}, `SELECT owner, provider, base_url, secret FROM credentials`)
	if err != nil {
		return nil, err
	}
	tokens, err := queryAll(ctx, tx, func(row pgx.CollectableRow) (secret sealedSecret, err error) {
		var owner string
		err = row.Scan(&owner, &secret.sealed)
		secret.purpose, secret.where = discordTokenOf(owner), []any{owner}
		secret.update = `UPDATE owners SET discord_token = $1 WHERE name = $2`
		return secret, err
	}, `SELECT name, discord_token FROM owners WHERE discord_token IS NOT NULL FOR NO KEY UPDATE`)
	return slices.Concat(passwords, credentials, tokens), err
}

func (secret sealedSecret) reseal(ctx context.Context, tx pgx.Tx, old, next SealingKey) error {
	plain, err := old.Open(secret.sealed, secret.purpose)
	if err != nil {
		return err
	}
	sealed, err := next.Seal(plain, secret.purpose)
	if err != nil {
		return err
	}
	return execute(ctx, tx, nil, secret.update, append([]any{sealed}, secret.where...)...)
}
