package model

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/quotaline/quotaline/limiter"
)

const maxExternalIDBytes = 256

// Account is a customer.
type Account struct {
	ID            int64      `json:"-"`
	Name          string     `json:"name"`
	DisplayName   string     `json:"display_name,omitempty"`
	Plan          string     `json:"plan"`
	TimeZone      string     `json:"time_zone"`
	BillingAnchor DateTime   `json:"billing_anchor,omitempty"`
	Suspended     bool       `json:"suspended"`
	Overrides     []Override `json:"overrides,omitempty"`
	ExternalID    string     `json:"external_id,omitempty"`
	Emails        []string   `json:"emails,omitempty"`
	Metadata      Metadata   `json:"metadata,omitempty"`
	NextPlan      *NextPlan  `json:"next_plan,omitempty"`
	LowBalance    *int64     `json:"low_balance,omitempty" doc:"In millionths of the currency"`
	CreatedAt     time.Time  `json:"created_at"`
	CreatedBy     Creator    `json:"created_by,omitempty" doc:"check, if the first check for its external_id created the account, or signup"`
	HasCredits    bool       `json:"-"`
	// Revision changes with every save, and never repeats.
	Revision int64 `json:"-"`
	// FormerBoundaries are the starts and ends of recent billing months under the account's earlier billing
	// anchors and time zones. See [Periods].
	FormerBoundaries []time.Time `json:"-"`
	// MovedFrom is the former plan, if the latest change of plan was a scheduled one.
	MovedFrom string `json:"-"`
}

// Creator says what created an account. It is empty if an operator or an operator's program did.
type Creator string

// The creators.
const (
	CreatedByCheck  Creator = "check" // the first check for the account's external ID
	CreatedBySignUp Creator = "signup"
)

// AccountChange creates an account, or updates the fields that are present.
type AccountChange struct {
	Name          string                    `json:"name,omitempty"`
	DisplayName   Optional[string]          `json:"display_name,omitzero"`
	ExternalID    Optional[string]          `json:"external_id,omitzero" doc:"Your own id for the customer: up to 256 bytes, unique, and compared exactly"`
	Emails        Optional[[]string]        `json:"emails,omitzero" doc:"Up to 20 email addresses, which replace the stored ones. If the server sends mail, each can sign in to the portal and gets the account's alerts."`
	Metadata      Optional[Metadata]        `json:"metadata,omitzero" doc:"Up to 32 pairs of text, which replace the stored ones. A name has up to 64 characters, and a value up to 500."`
	Plan          Optional[string]          `json:"plan,omitzero" doc:"Another plan cancels a scheduled change, unless next_plan is given too"`
	NextPlan      Optional[*NextPlan]       `json:"next_plan,omitzero" doc:"Schedules a change of plan; null cancels it. If its time has passed, the plan changes at once."`
	TimeZone      Optional[string]          `json:"time_zone,omitzero" doc:"An IANA time zone name; UTC by default"`
	BillingAnchor Optional[DateTime]        `json:"billing_anchor,omitzero" doc:"A date or timestamp; each billing month starts on its day of the month and at its time"`
	Suspended     Optional[bool]            `json:"suspended,omitzero"`
	Overrides     Optional[[]OverrideInput] `json:"overrides,omitzero" doc:"Replaces all of the account's overrides"`
	LowBalance    Optional[AmountText]      `json:"low_balance,omitzero" doc:"The event balance.low is raised below this; a fifth of the latest credit by default"`
	Keys          []KeyChange               `json:"keys,omitempty" doc:"Keys to create or update; the account's other keys are left unchanged"`
}

// WithChange returns the account with the change applied and validated against its plan. The plans are
// keyed by [Fold] of their names. The periods are needed only to resolve [PeriodEnd]. The error is [Problems].
func (a Account) WithChange(
	change AccountChange, plans map[string]PlanVersion, currency Currency, periods RecordedPeriods, now time.Time,
) (Account, error) {
	var problems Problems
	former := a
	a.Name = cmp.Or(change.Name, a.Name)
	change.DisplayName.applyTo(&a.DisplayName)
	change.TimeZone.applyTo(&a.TimeZone)
	change.BillingAnchor.applyTo(&a.BillingAnchor)
	change.Suspended.applyTo(&a.Suspended)

	problems.Add("name", CleanName(&a.Name))
	problems.Add("display_name", CleanText(&a.DisplayName, 200))
	problems.Add("", a.applyDetails(&change, currency))
	zone, err := LoadZone(cmp.Or(strings.TrimSpace(a.TimeZone), "UTC"))
	problems.Add("time_zone", err)
	zone = cmp.Or(zone, time.UTC)
	a.TimeZone = zone.String()
	problems.Add("billing_anchor", a.normalizeAnchor(zone))
	if a.ID != 0 && (a.TimeZone != former.TimeZone || a.BillingAnchor != former.BillingAnchor) {
		a.FormerBoundaries = former.boundariesAfterChange(now)
	}
	problems.Add("", a.applyPlan(&change, plans, currency, periods, now))
	return a, problems.Err()
}

// applyDetails applies the fields that do not affect checks. The error is [Problems].
func (a *Account) applyDetails(change *AccountChange, currency Currency) (err error) {
	var problems Problems
	change.ExternalID.applyTo(&a.ExternalID)
	change.Emails.applyTo(&a.Emails)
	change.Metadata.applyTo(&a.Metadata)
	problems.Add("external_id", CheckExternalID(a.ExternalID))
	a.Emails, err = normalizeEmails(a.Emails)
	problems.Add("", err)
	a.Metadata, err = a.Metadata.normalize()
	problems.Add("metadata", err)
	if change.LowBalance.Present {
		a.LowBalance, err = parseOptional(change.LowBalance.Value, currency.Parse)
		problems.Add("low_balance", err)
	}
	return problems.Err()
}

// applyPlan applies the plan, the next plan and the overrides, which depend on both. The error is [Problems].
func (a *Account) applyPlan(change *AccountChange, plans map[string]PlanVersion, currency Currency, periods RecordedPeriods, now time.Time) error {
	var (
		problems Problems
		next     *NextPlan
		err      error
	)
	formerPlan := a.Plan
	change.Plan.applyTo(&a.Plan)
	problems.Add("plan", CleanName(&a.Plan))
	plan, known := plans[Fold(a.Plan)]
	if !known {
		problems.Add("plan", NotFound(KindPlan, a.Plan))
		return problems
	}
	if change.NextPlan.Value != nil {
		next, err = a.resolveNextPlan(*change.NextPlan.Value, plans, periods, now)
		problems.Add("next_plan", err)
	}
	planOfOverrides := formerPlan
	if change.Overrides.Present {
		planOfOverrides = plan.Name
		a.Overrides, err = normalizeOverrides(change.Overrides.Value, &plan.Plan, currency, a.Calendar().Location, now)
		problems.Add("", err)
	}

	isDue := next.IsDue(now)
	if isDue { // The change describes a move that is in the past, so only its result applies.
		plan = plans[Fold(next.Plan)]
	}
	a.Plan = plan.Name
	if !strings.EqualFold(formerPlan, a.Plan) {
		a.NextPlan, a.MovedFrom = nil, ""
	}
	if change.NextPlan.Present && !isDue {
		a.NextPlan = next
	}
	if len(problems) == 0 {
		a.Overrides = retainedOverrides(a.Overrides, &plan.Plan, !strings.EqualFold(planOfOverrides, a.Plan), now)
	}
	return problems.Err()
}

// normalizeAnchor stores a date without a time, so that it still means midnight in a new time zone.
func (a *Account) normalizeAnchor(zone *time.Location) error {
	anchor, err := a.BillingAnchor.In(zone)
	switch {
	case err != nil:
		return err
	case anchor.IsZero():
		a.BillingAnchor = ""
	case strings.Contains(string(a.BillingAnchor), ":"):
		a.BillingAnchor = DateTimeOf(anchor)
	default:
		a.BillingAnchor = DateTime(anchor.Format(time.DateOnly))
	}
	return nil
}

// Calendar returns when the account's days and months begin.
func (a *Account) Calendar() limiter.Calendar {
	zone, err := LoadZone(a.TimeZone)
	if err != nil { // An instance with newer zone data stored this name.
		zone = time.UTC
	}
	calendar := limiter.Calendar{Location: zone}
	if date, err := time.Parse(time.DateOnly, string(a.BillingAnchor)); err == nil {
		// Only the day of the month matters, and no zone skipped a midnight in January 2015.
		calendar.Anchor = time.Date(2015, time.January, date.Day(), 0, 0, 0, 0, zone)
	} else {
		calendar.Anchor, _ = time.Parse(time.RFC3339, string(a.BillingAnchor))
	}
	return calendar
}

// Title returns the display name, or the name if there is none.
func (a *Account) Title() string {
	return cmp.Or(a.DisplayName, a.Name)
}

// FirstEmail returns the first of the account's email addresses, or "" if it has none.
func (a *Account) FirstEmail() string {
	if len(a.Emails) == 0 {
		return ""
	}
	return a.Emails[0]
}

// GeneratedNamePrefix starts the random name of an account that a check or a sign-up creates.
const GeneratedNamePrefix = "acct-"

// HasGeneratedName reports whether the account still has the random name that it was created with.
func (a *Account) HasGeneratedName() bool {
	return a.CreatedBy != "" && strings.HasPrefix(a.Name, GeneratedNamePrefix)
}

// AsChange returns the change that creates an account like this one, on its plan.
func (a *Account) AsChange(plan *Plan, currency Currency) AccountChange {
	return AccountChange{
		Name:          a.Name,
		DisplayName:   presentIf(a.DisplayName != "", a.DisplayName),
		ExternalID:    presentIf(a.ExternalID != "", a.ExternalID),
		Emails:        presentIfAny(a.Emails),
		Metadata:      presentIf(len(a.Metadata) > 0, a.Metadata),
		Plan:          Present(a.Plan),
		NextPlan:      presentIf(a.NextPlan != nil, a.NextPlan),
		TimeZone:      Present(a.TimeZone),
		BillingAnchor: presentIf(a.BillingAnchor != "", a.BillingAnchor),
		Suspended:     presentIf(a.Suspended, true),
		Overrides:     presentIfAny(OverrideInputs(a.Overrides, plan)),
		LowBalance:    presentIf(a.LowBalance != nil, formatOptional(a.LowBalance, currency.Text)),
	}
}

// AccountSummary is an account with its usage in the current billing period.
type AccountSummary struct {
	Account
	Tally
}

// CheckExternalID validates an ID. It does not trim the ID, because IDs are compared exactly.
func CheckExternalID(id string) error {
	if len(id) > maxExternalIDBytes {
		return fmt.Errorf("must be at most %d bytes", maxExternalIDBytes)
	}
	return checkText(id, maxExternalIDBytes)
}
