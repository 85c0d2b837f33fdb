package model

import "fmt"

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
	if satisfied {
		return nil
	}
	return NewError(ErrForbidden, fmt.Sprintf("this needs the role %s, not %q", roles, a.Role))
}
