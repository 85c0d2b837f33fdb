package model

import (
	"errors"
	"fmt"
	"net/mail"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/bcrypt"
)

// Operator is a person who signs in to the console.
type Operator struct {
	ID           int64     `json:"-"`
	Email        string    `json:"email"`
	Role         Role      `json:"role"`
	PasswordHash string    `json:"-"`
	Joined       bool      `json:"joined" doc:"Has set a password"`
	CreatedAt    time.Time `json:"created_at"`
}

// Normalize checks the address and the role. The error is [Problems].
func (o *Operator) Normalize() error {
	var problems Problems
	problems.Add("email", CleanEmail(&o.Email))
	if cleanChoice(&o.Role); o.Role != RoleAdmin && o.Role != RoleViewer {
		problems.Add("role", fmt.Errorf("must be admin or viewer, not %.80q", o.Role))
	}
	return problems.Err()
}

// Facts describes the operator for [Diff].
func (o *Operator) Facts() []Fact {
	return []Fact{{"role", string(o.Role)}}
}

// CleanEmail reduces "Ann <Ann@example.com>" to the address, in lower case.
func CleanEmail(email *string) error {
	if err := CleanText(email, 254); err != nil {
		return err
	}
	address, err := mail.ParseAddress(*email)
	if err != nil {
		return errors.New("must be an email address, such as name@example.com")
	}
	*email = Fold(address.Address)
	return nil
}

// MinPasswordLength is in characters.
const MinPasswordLength = 12

// HashPassword checks a new password and hashes it. The error is [Problems].
func HashPassword(password string) (string, error) {
	if utf8.RuneCountInString(password) < MinPasswordLength {
		return "", Invalid("password", fmt.Sprintf("must be at least %d characters", MinPasswordLength))
	}
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.DefaultCost)
	if errors.Is(err, bcrypt.ErrPasswordTooLong) {
		return "", Invalid("password", "must be at most 72 bytes")
	}
	return string(hash), err
}

// HasPassword takes as long for an operator without one, or the zero Operator.
func (o *Operator) HasPassword(password string) bool {
	if o.PasswordHash == "" {
		_, _ = bcrypt.GenerateFromPassword(nil, bcrypt.DefaultCost)
		return false
	}
	return bcrypt.CompareHashAndPassword([]byte(o.PasswordHash), []byte(password)) == nil
}
