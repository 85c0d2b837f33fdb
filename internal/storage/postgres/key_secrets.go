package postgres

import (
	"context"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/quotaline/quotaline/internal/model"
)

// KeyWithSecret is a key with the hash of one of its current or former secrets.
type KeyWithSecret struct {
	model.Key
	Account string
	Secret  model.Hash
}

// KeysBySecret returns the keys that have, or ever had, one of the hashes.
func (q Queries) KeysBySecret(ctx context.Context, hashes []model.Hash) ([]KeyWithSecret, error) {
	fields := func(k *KeyWithSecret) []any { return append(keyFields(&k.Key), &k.Account, (*hashColumn)(&k.Secret)) }
	return collect(ctx, q, scanInto(fields), "SELECT "+keyColumns+`, a.name, held.hash
		FROM (SELECT hash, id FROM keys UNION ALL SELECT hash, key_id FROM retired_secrets) held
		JOIN keys k USING (id) JOIN accounts a ON a.id = k.account_id WHERE held.hash = ANY($1)`, column(hashes, hashOrNull))
}

// RetireSecret records a key's current secret, which is about to be replaced.
func (tx *Tx) RetireSecret(ctx context.Context, key *model.Key) error {
	return tx.exec(ctx, "INSERT INTO retired_secrets VALUES ($1, $2)", key.Hash[:], key.ID)
}

// hashColumn scans a hash, and NULL as the zero hash.
type hashColumn model.Hash

var _ pgtype.BytesScanner = (*hashColumn)(nil)

func (h *hashColumn) ScanBytes(raw []byte) error {
	*h = hashColumn{}
	copy(h[:], raw)
	return nil
}

func hashOrNull(hash *model.Hash) []byte {
	if *hash == (model.Hash{}) {
		return nil
	}
	return hash[:]
}

// olderSecrets selects older_secrets from keys aliased k. It yields NULL if the key has since been
// rotated by a release that does not know the column.
const olderSecrets = "CASE WHEN k.older_secrets_for = k.hash THEN k.older_secrets END"

// storedSecret is a [model.OldSecret] with its hash, which the model keeps out of JSON.
type storedSecret struct {
	Hash      []byte    `json:"hash"` // in base64
	ExpiresAt time.Time `json:"expires_at"`
}

// olderSecretsColumn scans into a new slice each time, and NULL as nil.
type olderSecretsColumn []model.OldSecret

var _ pgtype.BytesScanner = (*olderSecretsColumn)(nil)

func (c *olderSecretsColumn) ScanBytes(raw []byte) error {
	*c = nil
	if raw == nil {
		return nil
	}
	var stored []storedSecret
	if err := json.Unmarshal(raw, &stored); err != nil {
		return err
	}
	for _, secret := range stored {
		old := model.OldSecret{ExpiresAt: secret.ExpiresAt}
		copy(old.Hash[:], secret.Hash)
		*c = append(*c, old)
	}
	return nil
}

func olderSecretsOrNull(key *model.Key) []byte {
	if len(key.OlderSecrets) == 0 {
		return nil
	}
	text, _ := json.Marshal(column(key.OlderSecrets, func(s *model.OldSecret) storedSecret { // cannot fail for this type
		return storedSecret{Hash: s.Hash[:], ExpiresAt: s.ExpiresAt}
	}))
	return text
}
