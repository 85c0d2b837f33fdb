package enforce

import (
	"context"
	"net/http"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/wire"
)

// Creating an account for an unknown external ID is the only step of any check that waits for Postgres.

// CreateAccountsFor creates the accounts that the checks need, in one wait. A check needs none if it is a
// peek, invalid or blocked.
func (e *Enforcer) CreateAccountsFor(ctx context.Context, checks ...*wire.Check) {
	var ids []string
	for _, check := range checks {
		if check.ExternalID != "" && !check.Peek && e.needsAccount(ctx, *check) {
			ids = append(ids, check.ExternalID)
		}
	}
	if len(ids) > 0 {
		_ = e.CreateAccounts(ctx, ids...) // It logs a failure, and each check then gets 503.
	}
}

func (e *Enforcer) needsAccount(ctx context.Context, check wire.Check) bool {
	if subject, _ := e.Catalog.ByExternalID(check.ExternalID); !subject.IsNew() {
		return false
	}
	var peeked Result
	check.Peek = true
	e.CheckWithoutCreating(ctx, &check, &peeked)
	return peeked.StatusCode() != http.StatusBadRequest && peeked.StatusCode() != http.StatusForbidden
}

// createAccount turns a gateway's subject that [catalog.Subject.IsNew] into a stored account.
func (e *Enforcer) createAccount(ctx context.Context, standIn catalog.Subject, r *Result) (catalog.Subject, bool) {
	id := standIn.Account().ExternalID
	_ = e.CreateAccounts(ctx, id) // It logs a failure, and another instance may have succeeded.
	subject, found := e.byExternalID(id, &r.Answer)
	if subject.IsNew() {
		r.refuseUncreated()
		return catalog.Subject{}, false
	}
	return subject, found
}

func (r *Result) refuseUncreated() {
	r.Reset()
	refuseUnavailable(&r.Answer, "the account for this external_id could not be created in time; it is safe to retry")
}
