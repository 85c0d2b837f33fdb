package sso

import (
	"encoding/json"
	"slices"

	"github.com/quotaline/quotaline/internal/model"
)

// claims are what an ID token or the UserInfo endpoint says about a person.
type claims struct {
	Email         string      `json:"email"`
	EmailVerified lenientBool `json:"email_verified"`
	// Groups is nil if the claim is absent.
	Groups lenientList `json:"groups"`
}

// fillFrom copies the claims that c lacks from other. It copies email_verified only for the same address.
func (c *claims) fillFrom(other claims) {
	switch c.Email {
	case "":
		c.Email, c.EmailVerified = other.Email, other.EmailVerified
	case other.Email:
		c.EmailVerified = c.EmailVerified || other.EmailVerified
	}
	if c.Groups == nil {
		c.Groups = other.Groups
	}
}

func (c *claims) groupRole(config Config) model.Role {
	isIn := func(group string) bool { return group != "" && slices.Contains(c.Groups, group) }
	switch {
	case isIn(config.AdminGroup):
		return model.RoleAdmin
	case isIn(config.ViewerGroup):
		return model.RoleViewer
	}
	return ""
}

// lenientBool also reads "true" in quotes, as some providers send it.
type lenientBool bool

func (b *lenientBool) UnmarshalJSON(text []byte) error {
	*b = string(text) == "true" || string(text) == `"true"`
	return nil
}

// lenientList also reads a string, which some providers send for a list of one.
type lenientList []string

func (l *lenientList) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		text = slices.Concat([]byte("["), text, []byte("]"))
	}
	return json.Unmarshal(text, (*[]string)(l))
}
