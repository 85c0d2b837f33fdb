package enforce

import (
	"context"

	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/wire"
)

// createAccount turns a subject that [catalog.Subject.IsNew] into a stored account. This is the only step of any
// check that waits for Postgres.
func (e *Enforcer) createAccount(ctx context.Context, standIn catalog.Subject, a *wire.Answer) (catalog.Subject, bool) {
	id := standIn.Account().ExternalID
	_ = e.CreateAccounts(ctx, id) // It logs a failure, and another instance may have succeeded.
	subject, found := e.byExternalID(id, a)
	if subject.IsNew() {
		refuseUnavailable(a, "the account for this external_id could not be created in time; it is safe to retry")
		return catalog.Subject{}, false
	}
	return subject, found
}

// PrepareBatch creates the accounts that a batch of checks needs, so that the checks do not each wait in turn.
func (e *Enforcer) PrepareBatch(ctx context.Context, checks []*wire.Check) {
	var ids []string
	for _, check := range checks {
		if check.ExternalID == "" || check.Peek {
			continue
		}
		caller, err := validate(check)
		if err != nil || e.networkAction(&access{ip: caller.IP}, e.Now()) == model.Block {
			continue
		}
		if subject, _ := e.Catalog.ByExternalID(check.ExternalID); subject.IsNew() {
			ids = append(ids, check.ExternalID)
		}
	}
	if len(ids) > 0 {
		_ = e.CreateAccounts(ctx, ids...) // Each check reports a failure.
	}
}
