package model

import (
	"errors"
	"fmt"
	"net/mail"
	"time"
)

// Role determines what an actor may do.
type Role string

// The roles.
const (
	RoleAdmin  Role = "admin"  // may do everything
	RoleViewer Role = "viewer" // may read everything
	RoleCheck  Role = "check"  // may only call POST /check

	RoleCustomer  Role = "customer"   // may read one account and manage its keys
	RoleKeyHolder Role = "key holder" // may read one key
)

// Actor is the authenticated caller of an operation. The zero Actor has no permissions.
type Actor struct {
	// Name identifies the actor in the audit log.
	Name string
	Role Role
	// Principal is zero for a customer, and for the server's own flags and commands.
	Principal Principal
	// Scope is the account of a customer, or the key of a key holder. ScopeName is its name.
	Scope     Scope
	ScopeName KeyName
}

// MayAdminister returns an error unless the actor may change anything.
func (a Actor) MayAdminister() error {
	return a.requireRole(a.Role == RoleAdmin, "admin")
}

// MayView returns an error unless the actor may read everything.
func (a Actor) MayView() error {
	return a.requireRole(a.Role == RoleAdmin || a.Role == RoleViewer, "admin or viewer")
}

// MayCheck returns an error unless the actor may call POST /check.
func (a Actor) MayCheck() error {
	return a.requireRole(a.Role == RoleAdmin || a.Role == RoleCheck, "admin or check")
}

// MayRead returns an error unless the actor may read an account or a key.
func (a Actor) MayRead(scope Scope) error {
	if a.isCustomerOf(scope.AccountID) || (a.Role == RoleKeyHolder && scope == a.Scope) {
		return nil
	}
	return a.MayView()
}

// MayManage returns an error unless the actor may manage an account's keys.
func (a Actor) MayManage(accountID int64) error {
	return a.requireRole(a.Role == RoleAdmin || a.isCustomerOf(accountID), "admin, or the account's customer")
}

func (a Actor) isCustomerOf(accountID int64) bool {
	return a.Role == RoleCustomer && accountID == a.Scope.AccountID
}

func (a Actor) requireRole(satisfied bool, roles string) error {
	switch {
	case satisfied:
		return nil
	case a.Role == RoleKeyHolder:
		return NewError(ErrForbidden, "you signed in with an API key, which shows only that key; for more, come here through the link in your account")
	}
	return NewError(ErrForbidden, fmt.Sprintf("this needs the role %s, not %q", roles, a.Role))
}

// Token is a credential with which the operator's own programs call the API.
type Token struct {
	Name      string    `json:"name"`
	Role      Role      `json:"role"`
	Hash      Hash      `json:"-"`
	Hint      string    `json:"hint" doc:"The secret's last four characters"`
	CreatedAt time.Time `json:"created_at"`
}

// NewToken returns a token and its secret. The error is [Problems].
func NewToken(name string, role Role, now time.Time) (Token, string, error) {
	var problems Problems
	problems.Add("name", CleanName(&name))
	normalizeEnum(&role)
	if role != RoleAdmin && role != RoleViewer && role != RoleCheck {
		problems.Add("role", fmt.Errorf("must be one of admin, viewer, check, not %.80q", role))
	}
	secret := NewSecret("qlt_")
	return Token{Name: name, Role: role, Hash: HashOf(secret), Hint: HintOf(secret), CreatedAt: now}, secret, problems.Err()
}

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
