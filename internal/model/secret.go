package model

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"
)

// The length limits of a user-supplied secret.
const (
	MinSecretLength = 16
	MaxSecretLength = 256
)

// Hash is the SHA-256 of a secret, which is all that is ever stored of it.
type Hash [sha256.Size]byte

// HashOf hashes a secret.
func HashOf(secret string) Hash {
	var buffer [MaxSecretLength]byte // A stack buffer avoids a heap allocation.
	return sha256.Sum256(append(buffer[:0], secret...))
}

func (h Hash) String() string {
	return hex.EncodeToString(h[:])
}

func parseHash(text string) (Hash, error) {
	raw, err := hex.DecodeString(strings.TrimSpace(text))
	if err != nil || len(raw) != sha256.Size {
		return Hash{}, errors.New("must be 64 hexadecimal digits")
	}
	return Hash(raw), nil
}

// NewSecret returns 130 random bits after a prefix that identifies the type of secret.
func NewSecret(prefix string) string {
	return prefix + strings.ToLower(rand.Text())
}

// HintOf returns a secret's last four characters, which tell it from its owner's other secrets.
func HintOf(secret string) string {
	return secret[len(secret)-4:]
}

// CheckSecret validates a user-supplied secret.
func CheckSecret(secret string) error {
	switch {
	case len(secret) < MinSecretLength || len(secret) > MaxSecretLength:
		return errors.New("must be 16 to 256 characters")
	case strings.ContainsFunc(secret, func(r rune) bool { return r <= ' ' || r > '~' }):
		return errors.New("must be printable ASCII without spaces, so that it can be sent in an HTTP header")
	}
	return nil
}
