package control

import (
	"context"
	"fmt"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/logo"
)

// UpdateSettings updates the settings that are present in the change.
func (c *Control) UpdateSettings(
	ctx context.Context, actor model.Actor, change model.SettingsChange, precondition Precondition,
) (saved model.Settings, err error) {
	_, err = c.writeAsAdmin(ctx, actor, func(cs *changeSet) error {
		saved, err = cs.putSettings(ctx, change, precondition, "")
		return err
	})
	return saved, err
}

// putSettings applies a change. The path locates the change within its request, for error messages.
func (cs *changeSet) putSettings(ctx context.Context, change model.SettingsChange, precondition Precondition, path string) (model.Settings, error) {
	stored, err := cs.tx.Settings(ctx)
	if err != nil {
		return stored, err
	}
	if err := precondition.check(model.KindSettings, stored.Revision()); err != nil {
		return stored, err
	}
	var problems model.Problems
	saved, err := stored.WithChange(change)
	problems.Add(path, err)
	problems.Add(path+".logo", logo.Check(change.Logo.Value))
	if len(problems) > 0 {
		return stored, problems
	}
	if err := cs.changeCurrency(ctx, saved.Currency, path); err != nil {
		return stored, err
	}
	if fields, changed := describe.Compare(&stored.PortalSettings, &saved.PortalSettings); changed {
		cs.record(model.Update, model.KindSettings, "portal", fields)
	}
	if fields, changed := describe.Compare(&stored.AlertSettings, &saved.AlertSettings); changed {
		cs.record(model.Update, model.KindSettings, "alerts", fields)
	}
	if fields, changed := describe.Compare(&stored.AccessSettings, &saved.AccessSettings); changed {
		cs.record(model.Update, model.KindSettings, "access", fields)
	}
	if err := cs.tx.UseFeatures(ctx, saved.Features()...); err != nil {
		return stored, err
	}
	if fields := describe.Endpoints(stored.Endpoints, saved.Endpoints); len(fields) > 0 {
		cs.record(model.Update, model.KindSettings, "endpoints", fields)
	}
	return saved, cs.tx.SaveSettings(ctx, saved, change.Logo)
}

// changeCurrency fails once any money is stored, because those amounts would change their meaning.
func (cs *changeSet) changeCurrency(ctx context.Context, currency model.Currency, path string) error {
	if currency == cs.currency {
		return nil
	}
	hasMoney, err := cs.tx.HasUsedFeature(ctx, model.FeatureMoney)
	if err != nil {
		return err
	}
	if hasMoney {
		var problems model.Problems
		problems.Add(path+".currency", fmt.Errorf("must stay %s, because prices, budgets or credits have been stored in it", cs.currency))
		return problems
	}
	cs.record(model.Update, model.KindSettings, "currency", []model.FieldChange{{Field: "currency", From: string(cs.currency), To: string(currency)}})
	cs.currency = currency
	return nil
}
