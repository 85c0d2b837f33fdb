package auth

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"golang.org/x/crypto/bcrypt"

	"github.com/quotaline/quotaline/internal/model"
)

// MinPasswordLength is in characters.
const MinPasswordLength = 12

// Passwords hashes and verifies operators' passwords.
type Passwords struct {
	// Cost is the bcrypt cost. Zero selects the default, and only tests set a lower one.
	Cost int
	// Off leaves single sign-on as the only way in.
	Off bool
}

// Hash validates a new password and hashes it. The error is [model.Problems].
func (p Passwords) Hash(password string) (string, error) {
	if utf8.RuneCountInString(password) < MinPasswordLength {
		return "", model.Invalid("password", fmt.Sprintf("must be at least %d characters", MinPasswordLength))
	}
	hash, err := bcrypt.GenerateFromPassword([]byte(password), p.Cost)
	if errors.Is(err, bcrypt.ErrPasswordTooLong) {
		return "", model.Invalid("password", "must be at most 72 bytes")
	}
	return string(hash), err
}

// matches takes just as long for an empty hash, so that the duration of a sign-in does not reveal
// which email addresses belong to operators.
func (p Passwords) matches(hash, password string) bool {
	if hash == "" {
		_, _ = bcrypt.GenerateFromPassword(nil, p.Cost)
		return false
	}
	return bcrypt.CompareHashAndPassword([]byte(hash), []byte(password)) == nil
}
