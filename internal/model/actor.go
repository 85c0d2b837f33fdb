package model

import (
	"fmt"
	"time"
)

// Role is what an actor may do.
type Role string

// The roles.
const (
	RoleAdmin  Role = "admin"  // everything
	RoleViewer Role = "viewer" // reads
	RoleCheck  Role = "check"  // POST /check, and nothing else
)

// Actor is who asks. The zero Actor is nobody, and may do nothing.
type Actor struct {
	// Name is how the audit log refers to them.
	Name string
	Role Role
}

// MayAdminister returns an error unless the actor may change anything.
func (a Actor) MayAdminister() error {
	return a.needs(a.Role == RoleAdmin, "admin")
}

// MayView returns an error unless the actor may read everything.
func (a Actor) MayView() error {
	return a.needs(a.Role == RoleAdmin || a.Role == RoleViewer, "admin or viewer")
}

// MayCheck returns an error unless the actor may call POST /check.
func (a Actor) MayCheck() error {
	return a.needs(a.Role == RoleAdmin || a.Role == RoleCheck, "admin or check")
}

func (a Actor) needs(satisfied bool, roles string) error {
	if satisfied {
		return nil
	}
	return Refusal(ErrForbidden, fmt.Sprintf("this needs the role %s, not %q", roles, a.Role))
}

// Token is a credential of the operator's own programs.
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
	if cleanChoice(&role); role != RoleAdmin && role != RoleViewer && role != RoleCheck {
		problems.Add("role", fmt.Errorf("must be one of admin, viewer, check, not %.80q", role))
	}
	secret := NewSecret("qlt_")
	return Token{Name: name, Role: role, Hash: HashOf(secret), Hint: HintOf(secret), CreatedAt: now}, secret, problems.Err()
}

// Facts describes the token for [Diff].
func (t *Token) Facts() []Fact {
	return []Fact{{"role", string(t.Role)}, {"hint", t.Hint}}
}
