package model

import "time"

// Person is someone who can sign in to an account by email, or has been invited to.
type Person struct {
	Email        string
	Unsubscribed bool
	// InvitedUntil is when an invitation expires. It is zero once the person has joined.
	InvitedUntil time.Time
}

// ErrSignUpClosed is the error for a sign-up while no plan is open for it.
var ErrSignUpClosed = NewError(ErrNotFound, "sign-up is not open")

// ErrSignedUpBefore is the error for a second sign-up by an address that has left its account.
var ErrSignedUpBefore = NewError(ErrConflict, "this address has signed up before, and was removed from that account; ask one of its people to invite you")
