package model

import (
	"fmt"
	"time"
)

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
