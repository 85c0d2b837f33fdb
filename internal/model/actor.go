package model

import "fmt"

// Role determines what an actor may do.
type Role string

// The roles.
const (
	RoleAdmin  Role = "admin"  // may do everything
	RoleViewer Role = "viewer" // may read everything
	RoleCheck  Role = "check"  // may only call POST /check
	// RoleProvision may check, read plans, and do all with an account but delete it or set its counters.
	RoleProvision Role = "provision"

	RoleCustomer  Role = "customer"   // may read one account and manage its keys
	RoleKeyHolder Role = "key holder" // may read one key
)

// TokenRoles lists the roles that a token can have.
var TokenRoles = []Role{RoleAdmin, RoleViewer, RoleProvision, RoleCheck}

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
	// Email is the address of a customer who signed in by a mailed link.
	Email string
}

// MayAdminister returns an error unless the actor may change anything.
func (a Actor) MayAdminister() error {
	return a.requireRole(a.Role == RoleAdmin, "admin")
}

// MayView returns an error unless the actor may read everything.
func (a Actor) MayView() error {
	return a.requireRole(a.Role == RoleAdmin || a.Role == RoleViewer, "admin or viewer")
}

// MayProvision returns an error unless the actor may create and change any account.
func (a Actor) MayProvision() error {
	return a.requireRole(a.Role == RoleAdmin || a.Role == RoleProvision, "admin or provision")
}

// MayViewAccounts returns an error unless the actor may read every account and plan.
func (a Actor) MayViewAccounts() error {
	return a.requireRole(a.Role == RoleAdmin || a.Role == RoleViewer || a.Role == RoleProvision, "admin, viewer or provision")
}

// MayCheck returns an error unless the actor may call POST /check.
func (a Actor) MayCheck() error {
	return a.requireRole(a.Role == RoleAdmin || a.Role == RoleProvision || a.Role == RoleCheck, "admin, provision or check")
}

// MayRead returns an error unless the actor may read an account or a key.
func (a Actor) MayRead(scope Scope) error {
	if a.isCustomerOf(scope.AccountID) || (a.Role == RoleKeyHolder && scope == a.Scope) {
		return nil
	}
	return a.MayViewAccounts()
}

// MayManage returns an error unless the actor may manage an account's keys.
func (a Actor) MayManage(accountID int64) error {
	return a.requireRole(a.Role == RoleAdmin || a.Role == RoleProvision || a.isCustomerOf(accountID), "admin or provision, or the account's customer")
}

// MayManagePeople returns an error unless the actor may invite and remove the people of their own account.
// A portal link proves no address, so it must not grant access that outlasts it.
func (a Actor) MayManagePeople() error {
	if a.Email == "" {
		return NewError(ErrForbidden, "only someone who has signed in by email can see and change an account's people")
	}
	return nil
}

func (a Actor) isCustomerOf(accountID int64) bool {
	return a.Role == RoleCustomer && accountID == a.Scope.AccountID
}

func (a Actor) requireRole(satisfied bool, roles string) error {
	switch {
	case satisfied:
		return nil
	case a.Role == RoleKeyHolder:
		return NewError(ErrForbidden, "you signed in with an API key, which shows only that key; for more, sign in to the account itself")
	}
	return NewError(ErrForbidden, fmt.Sprintf("this needs the role %s, not %q", roles, a.Role))
}

// Principal identifies a stored operator or token. At most one field is set.
type Principal struct {
	OperatorID int64
	TokenHash  Hash
}
