package remote

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/route"
	"github.com/quotaline/quotaline/internal/write/control"
)

const settingsPath = "/api/v1/settings"

// ImportOptions say how patterns are imported.
type ImportOptions struct {
	DryRun bool
	// Replace removes the stored patterns that are not among the imported ones.
	Replace bool
}

// ImportEndpoints adds patterns to the setting "endpoints", and prints what changes. It fails rather
// than overwrite a change that someone makes at the same time.
func (s Server) ImportEndpoints(ctx context.Context, patterns []string, options ImportOptions, out io.Writer) error {
	stored, etag, err := s.settings(ctx)
	if err != nil {
		return err
	}
	kept := stored.Endpoints
	if options.Replace {
		kept = nil
	}
	merged, err := route.Merge(kept, patterns)
	if err != nil {
		return err
	}
	change := model.SettingsChange{Endpoints: model.Present(merged)}
	changed, err := stored.WithChange(change) // A dry run must fail where the server would.
	if err != nil {
		return err
	}
	var outcome control.Outcome
	if fields := describe.Endpoints(stored.Endpoints, changed.Endpoints); len(fields) > 0 {
		outcome.Changes = []model.Change{{Action: model.Update, Kind: model.KindSettings, Name: "endpoints", Fields: fields}}
	}
	if len(outcome.Changes) > 0 && !options.DryRun {
		if err := s.updateSettings(ctx, change, etag); err != nil {
			return err
		}
	}
	return printOutcome(out, &outcome, options.DryRun)
}

func (s Server) settings(ctx context.Context) (settings model.Settings, etag string, _ error) {
	body, header, err := s.send(ctx, http.MethodGet, settingsPath, nil, nil)
	switch {
	case err != nil:
		return settings, "", err
	case json.Unmarshal(body, &settings) != nil:
		return settings, "", errNotQuotaline
	case settings.Endpoints == nil:
		return settings, "", errors.New(`the server's release has no setting "endpoints"; upgrade it first`)
	}
	return settings, header.Get("ETag"), nil
}

func (s Server) updateSettings(ctx context.Context, change model.SettingsChange, etag string) error {
	body, err := json.Marshal(change)
	if err != nil {
		return err
	}
	_, _, err = s.send(ctx, http.MethodPatch, settingsPath, http.Header{"Content-Type": {"application/json"}, "If-Match": {etag}}, body)
	return err
}
