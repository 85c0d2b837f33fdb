package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"github.com/quotaline/quotaline/handlers/download"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
)

type billingInput struct {
	Period string `query:"period" doc:"current (the default), previous, or the month in which the periods start" example:"2026-03"`
	By     string `query:"by" doc:"label:NAME adds groups to each line, one for each value of that label" example:"label:model"`
	Format string `query:"format" doc:"The response format: json (the default) or csv"`
}

func (h *Handler) registerBilling() {
	export := operation("GET /billing", "export-billing", "Export every account's totals for a billing period")
	export.Responses = map[string]*huma.Response{"200": {Content: map[string]*huma.MediaType{
		"application/json": {Schema: schemaOf[report.Billing](h.api.OpenAPI())},
		"text/csv":         {Schema: &huma.Schema{Type: huma.TypeString}},
	}}}
	handle(h, viewers, export, func(ctx context.Context, actor model.Actor, in *billingInput) (*download.File, error) {
		billing, err := h.Report.Billing(ctx, actor, in.Period, in.By)
		if err != nil {
			return nil, err
		}
		file, err := download.Billing(billing, in.Format)
		return &file, err
	})
}
