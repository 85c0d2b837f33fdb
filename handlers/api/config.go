package api

import (
	"context"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/quotaline/quotaline/internal/configfile"
	"github.com/quotaline/quotaline/internal/control"
	"github.com/quotaline/quotaline/internal/model"
)

type applyInput struct {
	Conditional
	DryRun bool `query:"dry_run" doc:"Say what would change, and change nothing"`
	Prune  bool `query:"prune" doc:"Delete what the file's sections leave out"`
}

type exportInput struct {
	Hashes bool `query:"hashes" doc:"Include the hashes of keys; needs the role admin"`
}

type exported struct {
	ContentType string `header:"Content-Type"`
	ETag        string `header:"ETag"`
	Body        []byte
}

func (h *Handler) registerConfig() {
	file := rawBody{
		contentType: "application/yaml", schema: &huma.Schema{Type: huma.TypeString, Format: "binary"},
		maxBytes: configfile.MaxBytes, timeout: 5 * time.Minute,
	}
	handleRaw(h, admins, operation("POST /config/apply", "apply-config", "Apply a config file, in YAML or JSON"), file,
		func(ctx context.Context, actor model.Actor, in *applyInput, text []byte) (*reply[control.Outcome], error) {
			return replyWith(h.Control.Apply(ctx, actor, text, control.ApplyOptions{DryRun: in.DryRun, Prune: in.Prune, Expect: in.IfMatch}))
		})

	handle(h, viewers, operation("GET /config", "export-config", "Export the config as YAML"),
		func(ctx context.Context, actor model.Actor, in *exportInput) (*exported, error) {
			text, revision, err := h.Report.Export(ctx, actor, in.Hashes)
			return &exported{ContentType: "application/yaml", ETag: model.ETag(revision), Body: text}, err
		})
}
