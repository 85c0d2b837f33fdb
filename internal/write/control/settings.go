package control

import (
	"context"
	"errors"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/logo"
)

// UpdateSettings updates the settings that are present in the change.
func (c *Control) UpdateSettings(
	ctx context.Context, actor model.Actor, change model.SettingsChange, precondition Precondition,
) (saved model.Settings, err error) {
	_, err = c.writeAsAdmin(ctx, actor, func(d *draft) error {
		saved, err = d.putSettings(ctx, change, precondition)
		return err
	})
	return saved, err
}

// applySettings applies a config file's settings, and reports problems under the path "settings".
func (d *draft) applySettings(ctx context.Context, change model.SettingsChange) error {
	_, err := d.putSettings(ctx, change, "")
	if _, invalid := errors.AsType[model.Problems](err); invalid {
		var problems model.Problems
		problems.Add("settings", err)
		return problems
	}
	return err
}

func (d *draft) putSettings(ctx context.Context, change model.SettingsChange, precondition Precondition) (model.Settings, error) {
	stored, err := d.tx.Settings(ctx)
	if err != nil {
		return stored, err
	}
	if err := precondition.check(model.KindSettings, stored.Revision()); err != nil {
		return stored, err
	}
	var problems model.Problems
	saved, err := stored.WithChange(change)
	problems.Add("", err)
	problems.Add("logo", logo.Check(change.Logo.Value))
	if len(problems) > 0 {
		return stored, problems
	}
	if fields, changed := describe.Compare(&stored.PortalSettings, &saved.PortalSettings); changed {
		d.record(model.Update, model.KindSettings, "portal", fields)
	}
	if fields, changed := describe.Compare(&stored.AlertSettings, &saved.AlertSettings); changed {
		d.record(model.Update, model.KindSettings, "alerts", fields)
	}
	return saved, d.tx.SaveSettings(ctx, saved, change.Logo)
}
