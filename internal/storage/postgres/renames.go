package postgres

import (
	"context"

	"github.com/quotaline/quotaline/internal/model"
)

// RenameRequestedRules makes the pending requests of a plan's accounts follow the
// quotas that they ask for more of.
func (tx *Tx) RenameRequestedRules(ctx context.Context, plan model.Plan, renames model.Renames) error {
	if len(renames) == 0 {
		return nil
	}
	var formerNames, names []string
	for from, to := range renames {
		formerNames, names = append(formerNames, model.Fold(from)), append(names, plan.Rule(to).Name)
	}
	_, err := tx.conn.Exec(ctx, `
		UPDATE requests r SET rule = renamed.name FROM accounts a, unnest($2::text[], $3::text[]) renamed (former_name, name)
		WHERE r.status = 'pending' AND a.id = r.account_id AND a.plan_id = $1 AND lower(r.rule) = renamed.former_name`,
		idOf(plan.Name), formerNames, names)
	return err
}
