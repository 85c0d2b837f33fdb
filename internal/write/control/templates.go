package control

import (
	"context"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/starter"
)

var errHasPlans = model.NewError(model.ErrConflict,
	"templates are for an installation without plans, and this one has a plan now, perhaps from another tab or operator")

// ApplyTemplate creates all that a template describes in one transaction. It fails if any plan exists, so it overwrites nothing.
func (c *Control) ApplyTemplate(ctx context.Context, actor model.Actor, template starter.Template) (secrets starter.Secrets, _ error) {
	outcome, err := c.applyFile(ctx, actor, template.Config(), false, func(cs *changeSet) (_ bool, err error) {
		if len(cs.plans) > 0 {
			return false, errHasPlans
		}
		cs.startingCredit = template.Credit
		if template.NeedsToken() {
			_, secrets.Token, err = cs.createToken(ctx, model.TokenInput{Name: starter.TokenName, Role: model.RoleCheck})
		}
		return true, err
	})
	if err != nil {
		return starter.Secrets{}, err
	}
	if len(outcome.Secrets) > 0 {
		secrets.Key = outcome.Secrets[0].Secret
	}
	for _, change := range outcome.Changes {
		if change.Kind == model.KindCredit {
			return secrets, c.sendBalance(ctx, change.AccountID)
		}
	}
	return secrets, nil
}

func (cs *changeSet) addStartingCredits(ctx context.Context) error {
	if cs.startingCredit == 0 {
		return nil
	}
	input := model.CreditInput{ID: "starting-credit", Amount: cs.currency.Text(cs.startingCredit), Note: "Starting credit"}
	for i := range cs.savedAccounts {
		if _, _, err := cs.addCredit(ctx, &cs.savedAccounts[i], input); err != nil {
			return err
		}
	}
	return nil
}
