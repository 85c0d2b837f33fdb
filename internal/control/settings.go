package control

import (
	"context"

	"github.com/quotaline/quotaline/internal/model"
)

// UpdateSettings changes the settings that the change gives.
func (c *Control) UpdateSettings(ctx context.Context, actor model.Actor, change model.SettingsChange) (saved model.Settings, err error) {
	_, err = c.write(ctx, actor, func(d *draft) error {
		stored, err := d.tx.Settings(ctx)
		if err != nil {
			return err
		}
		if saved, err = stored.Changed(change); err != nil {
			return err
		}
		if fields, changed := model.Compare(&stored.PortalSettings, &saved.PortalSettings); changed {
			d.record(model.Update, model.KindSettings, "portal", fields)
		}
		if fields, changed := model.Compare(&stored.AlertSettings, &saved.AlertSettings); changed {
			d.record(model.Update, model.KindSettings, "alerts", fields)
		}
		return d.tx.SaveSettings(ctx, saved, change.Logo)
	})
	return saved, err
}
