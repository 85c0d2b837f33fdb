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
		d.record(model.KindSettings, "portal", stored.PortalFacts(), saved.PortalFacts())
		d.record(model.KindSettings, "alerts", stored.AlertFacts(), saved.AlertFacts())
		return d.tx.SaveSettings(ctx, saved, change.Logo)
	})
	return saved, err
}
