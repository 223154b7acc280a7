package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

// StoredCredential is what may be shown of a credential.
type StoredCredential struct {
	Provider avatar.Provider
	BaseURL  string
	Price    *avatar.Price
	Updated  time.Time
	// Refused is true while an avatar has failed because its provider would not take the credential.
	Refused bool
}

// NoCredential returns the error for an owner who has no credential for a provider.
func NoCredential(provider avatar.Provider) error {
	return proto.Errorf(proto.NotConfigured, "the owner has no %s credential: add one under Account in the portal", provider)
}

func price(input, output *avatar.Money) *avatar.Price {
	if input == nil || output == nil {
		return nil
	}
	return &avatar.Price{Input: *input, Output: *output}
}

// Credentials lists an owner's credentials, without their secrets.
func (s *Store) Credentials(ctx context.Context, sc Scope, owner string) ([]StoredCredential, error) {
	return queryAll(ctx, s.pool, func(row pgx.CollectableRow) (c StoredCredential, err error) {
		var input, output *avatar.Money
		err = row.Scan(&c.Provider, &c.BaseURL, &input, &output, &c.Updated, &c.Refused)
		c.Price = price(input, output)
		return c, err
	}, `SELECT provider, base_url, price_input, price_output, updated, EXISTS (
	        SELECT FROM avatars a WHERE a.owner = c.owner AND a.provider = c.provider AND a.remedy = 'credential') FROM credentials c
	    WHERE owner = $2 AND ($1::text IS NULL OR owner = $1) ORDER BY provider`, sc.arg(), owner)
}

// SetCredential adds or replaces an owner's credential.
func (s *Store) SetCredential(ctx context.Context, sc Scope, owner string, c avatar.Credential) error {
	var input, output *avatar.Money
	if c.Price != nil {
		input, output = &c.Price.Input, &c.Price.Output
	}
	return s.withKey(ctx, func(tx pgx.Tx, key SealingKey) error {
		sealed, err := key.Seal(c.Secret, credentialOf(owner, c.Provider, c.BaseURL))
		if err != nil {
			return err
		}
		return execute(ctx, tx, noOwner(owner), `
			WITH cured AS (UPDATE avatars SET remedy = '', reason = 'it stopped over its credential, which has been replaced since: start it again'
				WHERE owner = $2 AND provider = $3 AND remedy = 'credential')
			INSERT INTO credentials (owner, provider, secret, base_url, price_input, price_output)
			SELECT name, $3, $4, $5, $6, $7 FROM owners WHERE name = $2 AND ($1::text IS NULL OR name = $1)
			ON CONFLICT (owner, provider) DO UPDATE SET secret = $4, base_url = $5, price_input = $6, price_output = $7, updated = now()`,
			sc.arg(), owner, c.Provider, sealed, c.BaseURL, input, output)
	})
}

// CredentialSecret decrypts the secret of an owner's credential, so that it can be stored again with other prices.
// It also returns the URL that the secret was given for.
func (s *Store) CredentialSecret(ctx context.Context, sc Scope, owner string, provider avatar.Provider) (c avatar.Credential, err error) {
	err = s.withKey(ctx, func(tx pgx.Tx, key SealingKey) error {
		sealed, err := queryOne(ctx, tx, func(row pgx.CollectableRow) (sealed []byte, err error) {
			err = row.Scan(&sealed, &c.BaseURL)
			return sealed, err
		}, proto.Errorf(proto.InvalidArguments, "the key is missing"),
			`SELECT secret, base_url FROM credentials WHERE owner = $2 AND provider = $3 AND ($1::text IS NULL OR owner = $1)`, sc.arg(), owner, provider)
		if err == nil {
			c.Secret, err = key.Open(sealed, credentialOf(owner, provider, c.BaseURL))
		}
		return err
	})
	return c, err
}

// RemoveCredential deletes an owner's credential.
func (s *Store) RemoveCredential(ctx context.Context, sc Scope, owner string, provider avatar.Provider) error {
	missing := proto.Errorf(proto.NotFound, "%.40s has no %.40q credential", owner, provider)
	return execute(ctx, s.pool, missing, `DELETE FROM credentials WHERE owner = $2 AND provider = $3 AND ($1::text IS NULL OR owner = $1)`, sc.arg(), owner, provider)
}

// Secrets are what a runner needs to play an avatar. No person is shown them.
type Secrets struct {
	Password   string
	Credential avatar.Credential
}

// Secrets decrypts the avatar's password and its owner's credential.
func (c Claim) Secrets(ctx context.Context) (secrets Secrets, err error) {
	err = c.store.withKey(ctx, func(tx pgx.Tx, key SealingKey) error {
		type sealedRow struct {
			Owner, BaseURL   string
			Provider         avatar.Provider
			Password, Secret []byte
			Input, Output    *avatar.Money
		}
		row, err := queryOne(ctx, tx, pgx.RowToStructByPos[sealedRow], ErrLost, `
			SELECT a.owner, coalesce(c.base_url, ''), a.provider, a.password, c.secret, c.price_input, c.price_output
			FROM avatars a LEFT JOIN credentials c USING (owner, provider) WHERE `+claimed, c.runner, c.name)
		if err != nil {
			return err
		}
		if row.Secret == nil {
			return NoCredential(row.Provider)
		}
		if secrets.Password, err = key.Open(row.Password, passwordOf(c.name)); err != nil {
			return err
		}
		secrets.Credential = avatar.Credential{Provider: row.Provider, BaseURL: row.BaseURL, Price: price(row.Input, row.Output)}
		secrets.Credential.Secret, err = key.Open(row.Secret, credentialOf(row.Owner, row.Provider, row.BaseURL))
		return err
	})
	return secrets, err
}
