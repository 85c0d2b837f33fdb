package model

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// Token is a credential with which the operator's own programs call the API.
type Token struct {
	Name      string    `json:"name"`
	Role      Role      `json:"role"`
	Hash      Hash      `json:"-"`
	Hint      string    `json:"hint" doc:"The secret's last four characters"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// TokenInput describes a token to create.
type TokenInput struct {
	Name      string   `json:"name"`
	Role      Role     `json:"role" doc:"admin, viewer, provision or check"`
	ExpiresAt DateTime `json:"expires_at,omitempty" doc:"A date or timestamp at which the token stops working; in UTC unless it has an offset"`
}

// NewToken returns a token and its secret. The error is [Problems].
func NewToken(input TokenInput, now time.Time) (Token, string, error) {
	var problems Problems
	problems.Add("name", CleanName(&input.Name))
	normalizeEnum(&input.Role)
	if !slices.Contains(TokenRoles, input.Role) {
		problems.Add("role", fmt.Errorf("must be one of admin, viewer, provision, check, not %.80q", input.Role))
	}
	expiry, err := input.ExpiresAt.In(time.UTC)
	problems.Add("expires_at", err)
	secret := NewSecret("qlt_")
	token := Token{Name: input.Name, Role: input.Role, Hash: HashOf(secret), Hint: HintOf(secret), CreatedAt: now, ExpiresAt: expiry.UTC()}
	if token.HasExpired(now) {
		problems.Add("expires_at", errors.New("must be in the future"))
	}
	return token, secret, problems.Err()
}

// HasExpired reports whether the token has stopped working.
func (t *Token) HasExpired(now time.Time) bool {
	return deadlinePassed(t.ExpiresAt, now)
}
