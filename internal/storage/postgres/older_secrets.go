package postgres

import (
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/quotaline/quotaline/internal/model"
)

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
