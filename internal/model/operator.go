package model

import (
	"errors"
	"fmt"
	"net/mail"
	"time"
)

// Operator is a person who signs in to the console.
type Operator struct {
	ID           int64     `json:"-"`
	Email        string    `json:"email"`
	Role         Role      `json:"role"`
	PasswordHash string    `json:"-"`
	Joined       bool      `json:"joined" doc:"True once the operator has set a password"`
	CreatedAt    time.Time `json:"created_at"`
}

// Normalize normalizes and validates the email address and the role. The error is [Problems].
func (o *Operator) Normalize() error {
	var problems Problems
	problems.Add("email", CleanEmail(&o.Email))
	normalizeEnum(&o.Role)
	if o.Role != RoleAdmin && o.Role != RoleViewer {
		problems.Add("role", fmt.Errorf("must be admin or viewer, not %.80q", o.Role))
	}
	return problems.Err()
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
