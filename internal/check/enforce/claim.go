package enforce

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/netip"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// claim is a reservation as its caller holds it. It names its own subject, and
// is signed, so it can be neither forged nor settled for another.
type claim struct {
	AccountID int64      `json:"a,omitempty"`
	KeyID     int64      `json:"k,omitempty"`
	Plan      string     `json:"p,omitempty"`
	User      string     `json:"u,omitempty"`
	IP        netip.Addr `json:"i,omitzero"`

	ID      int64 `json:"n"`
	At      int64 `json:"t"`
	Expires int64 `json:"e"`
	Local   bool  `json:"l,omitempty"`
	Cost    int64 `json:"c"`
}

func claimOf(subject catalog.Subject, d *limiter.Decision) claim {
	scope, r := subject.Scope(), d.Reservation
	return claim{
		AccountID: scope.AccountID, KeyID: scope.KeyID, Plan: scope.Plan, User: r.User, IP: r.IP,
		ID: r.ID, At: r.At.UnixMilli(), Expires: r.Expires.UnixMilli(), Local: r.Local, Cost: d.Cost,
	}
}

func (c *claim) scope() model.Scope {
	return model.Scope{AccountID: c.AccountID, KeyID: c.KeyID, Plan: c.Plan}
}

// reservation restores the reservation, under the rules that are now in force.
func (c *claim) reservation(subject catalog.Subject, now time.Time) *limiter.Reservation {
	request := requestFor(subject, model.Caller{User: c.User, IP: c.IP}, now)
	return &limiter.Reservation{
		Plan: request.Plan, Subject: request.Subject, Calendar: request.Calendar,
		ID: c.ID, At: time.UnixMilli(c.At), Expires: time.UnixMilli(c.Expires), Local: c.Local,
	}
}

func (e *Enforcer) sign(c claim) string {
	text, _ := json.Marshal(c) // cannot fail for this type
	payload := base64.RawURLEncoding.EncodeToString(text)
	return payload + "." + e.signature(payload)
}

func (e *Enforcer) signature(payload string) string {
	mac := hmac.New(sha256.New, e.Secret)
	mac.Write([]byte(payload))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

func (e *Enforcer) verify(signed string) (c claim, err error) {
	payload, signature, _ := strings.Cut(signed, ".")
	switch {
	case signed == "":
		return c, errors.New("is required")
	case !hmac.Equal([]byte(signature), []byte(e.signature(payload))):
		return c, errors.New("was not issued here; send it exactly as the check's answer gave it")
	}
	text, err := base64.RawURLEncoding.DecodeString(payload)
	if err != nil {
		return c, err
	}
	err = json.Unmarshal(text, &c)
	return c, err
}
