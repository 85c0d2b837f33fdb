package model

import (
	"fmt"
	"time"
)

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
