package api

import (
	"context"

	"github.com/quotaline/quotaline/internal/model"
)

type settingsInput struct {
	Conditional
	Body model.SettingsChange
}

func (h *Handler) registerSettings() {
	handle(h, viewers, operation("GET /settings", "get-settings", "Read the settings"),
		func(ctx context.Context, _ model.Actor, _ *struct{}) (*replyWithETag[model.Settings], error) {
			settings, err := h.Report.Settings(ctx)
			return withETag(settings, settings.Revision()), err
		})

	handle(h, admins, operation("PATCH /settings", "update-settings", "Change the settings"),
		func(ctx context.Context, actor model.Actor, in *settingsInput) (*replyWithETag[model.Settings], error) {
			settings, err := h.Control.UpdateSettings(ctx, actor, in.Body, in.IfMatch)
			return withETag(settings, settings.Revision()), err
		})
}
