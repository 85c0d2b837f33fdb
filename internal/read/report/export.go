package report

import (
	"context"
	"slices"
	"time"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/storage/postgres"
	"github.com/quotaline/quotaline/internal/write/configfile"
)

// exportBatchSize bounds the accounts held in memory at once, since they are far larger than their YAML.
const exportBatchSize = 5000

// Export returns the config as a YAML file, and its revision. Revoked keys are
// left out, so that applying the file elsewhere cannot reactivate them.
func (r *Report) Export(ctx context.Context, actor model.Actor, withHashes bool) (text []byte, revision int64, err error) {
	err = actor.MayView()
	if err == nil && withHashes {
		err = actor.MayAdminister()
	}
	if err != nil {
		return nil, 0, err
	}
	r.exportMu.Lock()
	defer r.exportMu.Unlock()
	err = r.DB.Snapshot(ctx, func(q postgres.Queries) error {
		installation, err := q.Installation(ctx)
		if err != nil {
			return err
		}
		revision = installation.Revision
		text, err = exportConfig(ctx, q, withHashes, r.Now())
		return err
	})
	return text, revision, err
}

func exportConfig(ctx context.Context, q postgres.Queries, withHashes bool, now time.Time) (text []byte, err error) {
	var config model.Config
	if config.Settings, err = exportSettings(ctx, q); err != nil {
		return nil, err
	}
	plans, err := q.Plans(ctx, model.ListParams{})
	if err != nil {
		return nil, err
	}
	money := describe.Money{Plans: make(map[string]model.PlanVersion, len(plans))}
	for _, plan := range plans {
		config.Plans = append(config.Plans, plan.AsInput())
		money.Plans[model.Fold(plan.Name)] = plan
	}
	if money.Currency, err = q.Currency(ctx); err != nil {
		return nil, err
	}
	networks, err := q.Networks(ctx, now, model.ListParams{})
	if err != nil {
		return nil, err
	}
	for _, network := range slices.Backward(networks) {
		config.Networks = append(config.Networks, network.AsInput())
	}
	if config.Accounts, err = exportAccounts(ctx, q, money, "", withHashes); err != nil {
		return nil, err
	}
	text, err = configfile.Format(config)
	for batch := config.Accounts; err == nil && len(batch) == exportBatchSize; {
		batch, err = exportAccounts(ctx, q, money, batch[len(batch)-1].Name, withHashes)
		if err == nil {
			text, err = configfile.AppendAccounts(text, batch)
		}
	}
	return text, err
}

func exportSettings(ctx context.Context, q postgres.Queries) (model.SettingsChange, error) {
	settings, err := q.Settings(ctx)
	if err != nil {
		return model.SettingsChange{}, err
	}
	logo, err := q.Logo(ctx)
	return settings.AsChange(logo), err
}

func exportAccounts(ctx context.Context, q postgres.Queries, money describe.Money, after string, withHashes bool) ([]model.AccountChange, error) {
	accounts, err := q.AccountsAfter(ctx, after, exportBatchSize)
	if err != nil {
		return nil, err
	}
	keys, err := q.KeysByAccount(ctx, accounts)
	changes := make([]model.AccountChange, len(accounts))
	for i, account := range accounts {
		changes[i] = account.AsChange(new(money.Plans[model.Fold(account.Plan)].Plan), money.Currency)
		for _, key := range keys[account.ID] {
			if key.RevokedAt.IsZero() {
				changes[i].Keys = append(changes[i].Keys, key.AsChange(money.Currency, withHashes))
			}
		}
	}
	return changes, err
}
