package enforce

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"net/netip"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

// reservationToken is the form in which a caller holds a reservation. It names its subject and is
// signed, so it can be neither forged nor settled for another subject.
type reservationToken struct {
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

	// The first release leaves out the following fields.

	MayBeInStore bool   `json:"s,omitempty"`
	DecidedPlan  string `json:"d,omitempty"`
	Endpoint     string `json:"r,omitempty"`
	// Units holds at most maxTokenUnits. History cannot correct the amounts of further ones.
	Units        map[string]int64 `json:"v,omitempty"`
	HasMoreUnits bool             `json:"w,omitempty"`
	// Metered holds what a settlement may correct in the account's meter.
	Metered []meterAmount     `json:"m,omitempty"`
	Labels  map[string]string `json:"b,omitempty"`
	Pricing *pricing          `json:"g,omitempty"`
}

// pricing is a [limiter.Pricing] with short names. The amounts are among the token's units.
type pricing struct {
	Each       int64            `json:"e,omitempty"`
	PerMillion map[string]int64 `json:"m,omitempty"`
	Prepaid    bool             `json:"p,omitempty"`
}

// maxTokenUnits keeps a settlement, which holds the token, within the size limit of a request.
const maxTokenUnits = 2 * model.MaxRules

// meterAmount is a [limiter.MeterAmount] with short names.
type meterAmount struct {
	Figure string `json:"f"`
	Counts string `json:"c"`
	Amount int64  `json:"a,omitempty"`
}

func newReservationToken(subject catalog.Subject, endpoint string, result *Result) reservationToken {
	scope, r := subject.Scope(), result.decision.Reservation
	t := reservationToken{
		AccountID: scope.AccountID, KeyID: scope.KeyID, Plan: scope.Plan, User: r.User, IP: r.IP,
		ID: r.ID, At: r.At.UnixMilli(), Expires: r.Expires.UnixMilli(), Local: r.Local, Cost: result.decision.Cost,
		MayBeInStore: r.MayBeInStore, DecidedPlan: result.Plan, Endpoint: endpoint, Units: result.request.Units, Labels: result.request.Labels,
	}
	if len(t.Units) > maxTokenUnits {
		t.Units, t.HasMoreUnits = map[string]int64{}, true
		for _, rule := range subject.Plan().Rules {
			t.Units[rule.Counts] = result.request.Units[rule.Counts]
		}
	}
	if r.Pricing != nil {
		t.Pricing = &pricing{Each: r.Pricing.Each, PerMillion: map[string]int64{}, Prepaid: r.Pricing.Prepaid}
		t.Units = withSpend(maps.Clone(t.Units), result.decision.Spend) // The request's own units are still to be recorded.
		for _, unit := range r.Pricing.Units {
			t.Pricing.PerMillion[unit.Name], t.Units[unit.Name] = unit.PerMillion, unit.Amount
		}
	}
	if r.Metering != nil {
		for _, amount := range r.Metering.Amounts {
			if amount.Counts != limiter.CountsRequests {
				t.Metered = append(t.Metered, meterAmount(amount))
			}
		}
	}
	return t
}

func (t *reservationToken) meterAmounts() (amounts []limiter.MeterAmount) {
	for _, amount := range t.Metered {
		amounts = append(amounts, limiter.MeterAmount(amount))
	}
	return amounts
}

func (t *reservationToken) scope() model.Scope {
	return model.Scope{AccountID: t.AccountID, KeyID: t.KeyID, Plan: t.Plan}
}

// reservation rebuilds the limiter's reservation with the subject's current rules.
func (t *reservationToken) reservation(subject catalog.Subject, now time.Time) *limiter.Reservation {
	request := newRequest(subject, model.Caller{User: t.User, IP: t.IP}, now)
	r := &limiter.Reservation{
		Plan: request.Plan, Subject: request.Subject, Calendar: request.Calendar,
		ID: t.ID, At: time.UnixMilli(t.At), Expires: time.UnixMilli(t.Expires), Local: t.Local, MayBeInStore: t.MayBeInStore,
	}
	if len(t.Labels) > 0 {
		r.Labeling = &limiter.Labeling{Labels: t.Labels}
	}
	if t.Pricing != nil {
		r.Pricing = &limiter.Pricing{Each: t.Pricing.Each, Prepaid: t.Pricing.Prepaid}
		for name, price := range t.Pricing.PerMillion {
			r.Pricing.Units = append(r.Pricing.Units, limiter.PricedUnit{Name: name, Amount: t.Units[name], PerMillion: price})
		}
	}
	if len(t.Metered) > 0 {
		r.Metering = &limiter.Metering{Meter: subject.Meter(), Amounts: t.meterAmounts()}
	}
	return r
}

func (e *Enforcer) sign(t reservationToken) string {
	text, _ := json.Marshal(t) // cannot fail for this type
	payload := base64.RawURLEncoding.EncodeToString(text)
	return payload + "." + e.signature(payload)
}

func (e *Enforcer) signature(payload string) string {
	mac := hmac.New(sha256.New, e.Secret)
	mac.Write([]byte(payload))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

func (e *Enforcer) verify(signed string) (t reservationToken, err error) {
	payload, signature, _ := strings.Cut(signed, ".")
	switch {
	case signed == "":
		return t, errors.New("is required")
	case !hmac.Equal([]byte(signature), []byte(e.signature(payload))):
		return t, errors.New("was not issued here; send it exactly as the check's answer gave it")
	}
	text, err := base64.RawURLEncoding.DecodeString(payload)
	if err != nil {
		return t, err
	}
	err = json.Unmarshal(text, &t)
	return t, err
}
