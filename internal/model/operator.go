package model

import (
	"fmt"
	"time"
)

// ErrPasswordsOff is the error for any use of a password on a server that allows only single sign-on.
var ErrPasswordsOff = NewError(ErrForbidden, "passwords are turned off (--no-passwords); use single sign-on")

// Operator is a person who signs in to the console.
type Operator struct {
	ID            int64     `json:"-"`
	Email         string    `json:"email"`
	Role          Role      `json:"role"`
	PasswordHash  string    `json:"-"`
	Joined        bool      `json:"joined" doc:"True once the operator has set a password or used single sign-on"`
	UsesSSO       bool      `json:"single_sign_on,omitempty" doc:"True if the operator is bound to an identity at the provider of single sign-on"`
	RoleFromGroup bool      `json:"role_from_group,omitempty" doc:"True if the operator's groups decide the role, at each sign-in"`
	CreatedAt     time.Time `json:"created_at"`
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

// Identity is a person as the provider of single sign-on describes them.
type Identity struct {
	// Issuer and Subject together identify the person. Their email address may change, or pass to someone else.
	Issuer, Subject string
	Email           string
	EmailVerified   bool
	// Groups is nil if the provider sent no such claim. GroupRole is the role that they give, or "".
	Groups    []string
	GroupRole Role
}
