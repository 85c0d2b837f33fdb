package api

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/configfile"
	"github.com/quotaline/quotaline/internal/write/control"
)

type applyInput struct {
	Conditional
	DryRun bool `query:"dry_run" doc:"Report what would change, without changing anything"`
	Prune  bool `query:"prune" doc:"Delete plans, networks and accounts, and revoke keys, that are missing from the file's lists"`
}

type exportInput struct {
	Hashes bool `query:"hashes" doc:"Include the hashes of the keys' secrets; requires the admin role"`
}

type exportReply struct {
	ContentType string `header:"Content-Type"`
	ETag        string `header:"ETag"`
	Body        []byte
}

func (h *Handler) registerConfig() {
	file := rawBody{
		contentType: "application/yaml", schema: &huma.Schema{Type: huma.TypeString, Format: "binary"},
		maxBytes: configfile.MaxBytes, timeout: 5 * time.Minute,
	}
	apply := operation("POST /config/apply", "apply-config", "Apply a config file, in YAML or JSON")
	apply.Responses = map[string]*huma.Response{"200": {Content: jsonContent(schemaOf[control.Outcome](h.api.OpenAPI()))}}
	handleRaw(h, admins, apply, file, func(ctx context.Context, actor model.Actor, in *applyInput, text []byte) (*huma.StreamResponse, error) {
		outcome, err := h.Control.Apply(ctx, actor, text, control.ApplyOptions{DryRun: in.DryRun, Prune: in.Prune, Precondition: in.IfMatch})
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			ctx.SetHeader("Content-Type", "application/json")
			_ = writeOutcome(ctx.BodyWriter(), outcome) // This fails only if the client has disconnected.
		}}, err
	})

	handle(h, viewers, operation("GET /config", "export-config", "Export the config as YAML"),
		func(ctx context.Context, actor model.Actor, in *exportInput) (*exportReply, error) {
			text, revision, err := h.Report.Export(ctx, actor, in.Hashes)
			return &exportReply{ContentType: "application/yaml", ETag: model.ETag(revision), Body: text}, err
		})
}

// writeOutcome encodes the changes one at a time. Together they are several times the size of the
// config file, and a JSON encoder buffers each value completely.
func writeOutcome(w io.Writer, outcome control.Outcome) error {
	const opening = `{"changes":[`
	changes := outcome.Changes
	outcome.Changes = []model.Change{}
	rest, err := json.Marshal(outcome)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 64<<10) // Flush returns the first write error.
	_, _ = out.WriteString(opening)
	for i := range changes {
		text, err := json.Marshal(&changes[i])
		if err != nil {
			return err
		}
		if i > 0 {
			_ = out.WriteByte(',')
		}
		_, _ = out.Write(text)
	}
	_, _ = out.Write(rest[len(opening):])
	_ = out.WriteByte('\n')
	return out.Flush()
}
