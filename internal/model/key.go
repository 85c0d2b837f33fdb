package model

import (
	"cmp"
	"errors"
	"strings"
	"time"
)

// Key identifies an account's traffic. Zero times mean "not set".
type Key struct {
	ID          int64  `json:"-"`
	AccountID   int64  `json:"-"`
	Name        string `json:"name"`
	Hash        Hash   `json:"-"`
	Hint        string `json:"hint,omitempty" doc:"The secret's last four characters"`
	Budget      *int64 `json:"budget,omitempty"`
	SpendBudget *int64 `json:"spend_budget,omitempty" doc:"In millionths of the currency"`
	Labels      Labels `json:"labels,omitempty"`
	Paused      bool   `json:"paused,omitempty" doc:"True if the key's checks get 403"`
	KeyRestrictions
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	CreatedAt time.Time `json:"created_at"`
	RevokedAt time.Time `json:"revoked_at,omitzero"`
	// FormerHash is the hash of the secret that the last rotation replaced. It works until OverlapEndsAt.
	FormerHash    Hash      `json:"-"`
	OverlapEndsAt time.Time `json:"overlap_ends_at,omitzero" doc:"When the secret that the last rotation replaced stops working"`
	// OlderSecrets is never changed in place, so copies of a Key may share it.
	OlderSecrets []OldSecret `json:"older_secrets,omitempty" doc:"Secrets replaced by earlier rotations that were still working at the last rotation"`
	// Revision changes with every save, and never repeats.
	Revision int64 `json:"-"`
}

// Scope returns where the key's usage is recorded.
func (k *Key) Scope() Scope {
	return Scope{AccountID: k.AccountID, KeyID: k.ID}
}

// KeyName identifies a key by its account's name and its own.
type KeyName struct {
	Account, Key string
}

func (n KeyName) String() string {
	return n.Account + "/" + n.Key
}

// KeyChange creates a key, or updates the fields that are present. The secret is read only on creation;
// if none is supplied, one is generated.
type KeyChange struct {
	Name        string               `json:"name,omitempty"`
	ExpiresAt   Optional[DateTime]   `json:"expires_at,omitzero"`
	Budget      Optional[*int64]     `json:"budget,omitzero" doc:"The maximum cost that this key may use per billing month"`
	SpendBudget Optional[AmountText] `json:"spend_budget,omitzero" doc:"The most that this key may spend per billing month"`
	Labels      Optional[Labels]     `json:"labels,omitzero" doc:"Up to 8 labels that all of the key's checks have, whatever they send. They replace the stored ones."`
	Paused      Optional[bool]       `json:"paused,omitzero" doc:"While this is true, the key's checks get 403"`
	// Few keys have restrictions, and a file can list a million keys, so they are behind a pointer.
	*KeyRestrictionsChange
	Secret       string `json:"secret,omitempty" doc:"Imports an existing secret instead of generating one"`
	SecretSHA256 string `json:"secret_sha256,omitempty" doc:"Imports an existing secret by its SHA-256 hash, in hexadecimal"`
}

// WithChange returns the changed key, and the secret if it generated one. The error is [Problems].
func (k Key) WithChange(change KeyChange, currency Currency, zone *time.Location) (_ Key, generatedSecret string, err error) {
	var problems Problems
	k.Name = cmp.Or(change.Name, k.Name)
	change.Budget.applyTo(&k.Budget)
	change.Paused.applyTo(&k.Paused)
	problems.Add("name", CleanName(&k.Name))
	problems.Add("", k.applyRestrictions(change.KeyRestrictionsChange))
	problems.Add("budget", checkOptionalAmount(k.Budget))
	if change.SpendBudget.Present {
		k.SpendBudget, err = parseOptional(change.SpendBudget.Value, currency.Parse)
		problems.Add("spend_budget", err)
	}
	if change.Labels.Present {
		k.Labels, err = change.Labels.Value.Normalize()
		problems.Add("labels", err)
	}
	if change.ExpiresAt.Present {
		expiry, err := change.ExpiresAt.Value.In(zone)
		k.ExpiresAt = expiry.UTC()
		problems.Add("expires_at", err)
	}

	hash, hint, err := change.importedSecret()
	problems.Add("", err)
	switch {
	case k.Hash != Hash{}: // An existing key keeps its secret.
	case hash != Hash{}:
		k.Hash, k.Hint = hash, hint
	default:
		generatedSecret = k.newSecret()
	}
	return k, generatedSecret, problems.Err()
}

// ImportedHash returns the hash of the secret that the change imports, or the zero Hash.
func (c *KeyChange) ImportedHash() Hash {
	hash, _, _ := c.importedSecret() // Key.WithChange reports the error.
	return hash
}

func (c *KeyChange) importedSecret() (hash Hash, hint string, _ error) {
	var problems Problems
	switch secret := strings.TrimSpace(c.Secret); {
	case c.Secret != "" && c.SecretSHA256 != "":
		problems.Add("secret", errors.New("cannot be combined with secret_sha256"))
	case c.Secret != "":
		problems.Add("secret", CheckSecret(secret))
		if len(problems) == 0 {
			hash, hint = HashOf(secret), HintOf(secret)
		}
	case c.SecretSHA256 != "":
		parsed, err := parseHash(c.SecretSHA256)
		problems.Add("secret_sha256", err)
		hash = parsed
	}
	return hash, hint, problems.Err()
}

// KeyStatus says whether a key is usable, and if not, why.
type KeyStatus string

// The statuses.
const (
	KeyActive  KeyStatus = "active"
	KeyExpired KeyStatus = "expired"
	KeyRevoked KeyStatus = "revoked"
)

// Status returns the key's status at a time.
func (k *Key) Status(now time.Time) KeyStatus {
	switch {
	case !k.RevokedAt.IsZero():
		return KeyRevoked
	case deadlinePassed(k.ExpiresAt, now):
		return KeyExpired
	}
	return KeyActive
}

// AsChange returns the change that creates a key like this one.
func (k *Key) AsChange(currency Currency, withHash bool) KeyChange {
	change := KeyChange{
		Name: k.Name, Budget: presentIf(k.Budget != nil, k.Budget), Labels: presentIf(len(k.Labels) > 0, k.Labels),
		SpendBudget: presentIf(k.SpendBudget != nil, formatOptional(k.SpendBudget, currency.Text)),
		Paused:      presentIf(k.Paused, true), KeyRestrictionsChange: k.restrictionsAsChange(),
	}
	if !k.ExpiresAt.IsZero() {
		change.ExpiresAt = Present(DateTimeOf(k.ExpiresAt))
	}
	if withHash {
		change.SecretSHA256 = k.Hash.String()
	}
	return change
}
