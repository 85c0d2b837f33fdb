package control

import (
	"cmp"
	"context"

	"github.com/quotaline/quotaline/internal/model"
)

const firstKeyName = "default"

// SignUp consumes a link and creates its address's account. The link is the only authorisation needed. The
// first key is the zero value if the plan allows none. acceptedTerms is the URL of the terms that were accepted.
func (c *Control) SignUp(ctx context.Context, secret, acceptedTerms string) (account model.Account, firstKey NewSecret, _ error) {
	outcome, err := c.commit(ctx, model.Actor{}, func(cs *changeSet) error {
		link, err := cs.tx.ConsumeLink(ctx, secret, cs.now, model.ForSignUp)
		if err != nil {
			return err
		}
		if err := cmp.Or(cs.checkFirstSignUp(ctx, link.Email), cs.checkTerms(ctx, acceptedTerms)); err != nil {
			return err
		}
		plan, isOpen := cs.plans[model.Fold(planNameWhere(cs.plans, isForSignUp))]
		if !isOpen {
			return model.ErrSignUpClosed
		}
		cs.actor = customerActor(link.Email)
		change := model.AccountChange{Name: randomAccountName(), Plan: model.Present(plan.Name), Emails: model.Present([]string{link.Email})}
		if *plan.MaxKeys > 0 {
			change.Keys = []model.KeyChange{{Name: firstKeyName}}
		}
		if account, err = cs.putAccount(model.Account{CreatedBy: model.CreatedBySignUp}, change, nil, ""); err != nil {
			return err
		}
		if acceptedTerms != "" {
			accountCreation := &cs.Changes[0]
			accountCreation.Fields = append(accountCreation.Fields, model.FieldChange{Field: "accepted terms", To: acceptedTerms})
		}
		cs.events = append(cs.events, model.EventCandidate{
			Event:     model.Event{Type: model.SignedUp, At: cs.now, Data: model.EventData{Summary: "Signed up for the plan " + plan.Name, Email: link.Email}},
			AccountID: account.ID, Topic: "signup", Until: cs.now,
		})
		return cs.tx.AddSignUp(ctx, link.Email, account.ID)
	})
	if len(outcome.Secrets) > 0 {
		firstKey = outcome.Secrets[0]
	}
	return account, firstKey, err
}

func (cs *changeSet) checkFirstSignUp(ctx context.Context, email string) error {
	accounts, err := cs.tx.AccountsWithEmail(ctx, email)
	if err != nil {
		return err
	}
	if len(accounts) > 0 {
		return model.NewError(model.ErrConflict, "this address has just got an account; open the link again to sign in")
	}
	hasSignedUp, err := cs.tx.HasSignedUp(ctx, email)
	if err == nil && hasSignedUp {
		return model.ErrSignedUpBefore
	}
	return err
}

func (cs *changeSet) checkTerms(ctx context.Context, accepted string) error {
	settings, err := cs.tx.PortalSettings(ctx)
	if err == nil && settings.TermsURL != accepted {
		return model.Invalid("terms", "must be ticked to create an account")
	}
	return err
}
