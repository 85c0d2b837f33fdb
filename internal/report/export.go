package report

import (
	"context"

	"github.com/quotaline/quotaline/internal/configfile"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/postgres"
)

// Export returns the config as a YAML file, and its revision. Revoked keys are
// left out, so that applying it elsewhere revives none.
func (r *Report) Export(ctx context.Context, actor model.Actor, withHashes bool) (text []byte, revision int64, err error) {
	if err = actor.MayView(); err == nil && withHashes {
		err = actor.MayAdminister()
	}
	if err != nil {
		return nil, 0, err
	}
	var config model.Config
	err = r.DB.Snapshot(ctx, func(q postgres.Queries) error {
		installation, err := q.Installation(ctx)
		if err != nil {
			return err
		}
		revision = installation.Revision
		if config.Settings, err = exportSettings(ctx, q); err != nil {
			return err
		}
		plans, err := q.Plans(ctx, Page{})
		if err != nil {
			return err
		}
		for _, plan := range plans {
			config.Plans = append(config.Plans, plan.Plan)
		}
		config.Accounts, err = exportAccounts(ctx, q, withHashes)
		return err
	})
	if err != nil {
		return nil, 0, err
	}
	text, err = configfile.Format(config)
	return text, revision, err
}

func exportSettings(ctx context.Context, q postgres.Queries) (model.SettingsChange, error) {
	settings, err := q.Settings(ctx)
	if err != nil {
		return model.SettingsChange{}, err
	}
	logo, err := q.Logo(ctx)
	return settings.AsChange(logo), err
}

func exportAccounts(ctx context.Context, q postgres.Queries, withHashes bool) ([]model.AccountChange, error) {
	accounts, err := q.AllAccounts(ctx)
	if err != nil {
		return nil, err
	}
	keys, err := q.KeysByAccount(ctx, accounts)
	changes := make([]model.AccountChange, len(accounts))
	for i, account := range accounts {
		changes[i] = account.AsChange()
		for _, key := range keys[account.ID] {
			if key.RevokedAt.IsZero() {
				changes[i].Keys = append(changes[i].Keys, key.AsChange(withHashes))
			}
		}
	}
	return changes, err
}
