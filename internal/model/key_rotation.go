package model

import (
	"slices"
	"time"
)

// MaxOldSecrets limits the secrets that remain valid in addition to a key's current one.
const MaxOldSecrets = 8

// OldSecret is a secret that a rotation replaced. It remains valid until its overlap ends.
type OldSecret struct {
	Hash      Hash      `json:"-"`
	ExpiresAt time.Time `json:"expires_at"`
}

// Rotate gives the key a new secret and returns it. With an overlap, the replaced secret remains valid
// for that long and older secrets keep their expiry times; beyond [MaxOldSecrets], the one that would
// expire first is dropped. Without an overlap, all old secrets stop working at once.
func (k *Key) Rotate(now time.Time, overlap time.Duration) (secret string) {
	older := k.WorkingOldSecrets(now)
	if len(older) == MaxOldSecrets {
		first := slices.MinFunc(older, func(a, b OldSecret) int { return a.ExpiresAt.Compare(b.ExpiresAt) })
		older = slices.DeleteFunc(older, func(s OldSecret) bool { return s.Hash == first.Hash })
	}
	if overlap > 0 {
		k.FormerHash, k.OverlapEndsAt, k.OlderSecrets = k.Hash, now.Add(overlap), older
	} else {
		k.FormerHash, k.OverlapEndsAt, k.OlderSecrets = Hash{}, time.Time{}, nil
	}
	return k.newSecret()
}

func (k *Key) newSecret() string {
	secret := NewSecret("qlk_")
	k.Hash, k.Hint = HashOf(secret), HintOf(secret)
	return secret
}

// OldSecrets returns the secrets that were given an overlap, oldest first, including expired ones.
func (k *Key) OldSecrets() []OldSecret {
	if k.OverlapEndsAt.IsZero() {
		return nil
	}
	return append(slices.Clone(k.OlderSecrets), OldSecret{Hash: k.FormerHash, ExpiresAt: k.OverlapEndsAt})
}

// WorkingOldSecrets returns those of [Key.OldSecrets] whose overlap has not ended.
func (k *Key) WorkingOldSecrets(now time.Time) (working []OldSecret) {
	for _, secret := range k.OldSecrets() {
		if now.Before(secret.ExpiresAt) {
			working = append(working, secret)
		}
	}
	return working
}

// Accepts reports whether the secret with this hash is valid for the key. It does not allocate.
func (k *Key) Accepts(hash Hash, now time.Time) bool {
	switch {
	case k.Status(now) != KeyActive:
		return false
	case hash == k.Hash:
		return true
	case hash == k.FormerHash:
		return now.Before(k.OverlapEndsAt)
	}
	return slices.ContainsFunc(k.OlderSecrets, func(s OldSecret) bool { return s.Hash == hash && now.Before(s.ExpiresAt) })
}
