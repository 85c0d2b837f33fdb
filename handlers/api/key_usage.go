package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"
	"golang.org/x/time/rate"

	"github.com/quotaline/quotaline/handlers/check"
	"github.com/quotaline/quotaline/internal/check/catalog"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/wire"
)

const keyUsagePath = "/portal/api/usage"

// keyUsage is what a key's holder may know about the key. It matches what the portal shows them.
type keyUsage struct {
	Key       string          `json:"key" doc:"The key's name"`
	Plan      string          `json:"plan"`
	Paused    bool            `json:"paused,omitempty" doc:"True if the key is paused, so that its checks get 403"`
	Suspended bool            `json:"suspended,omitempty" doc:"True if the account is suspended, so that its checks get 403"`
	Rules     []wire.Standing `json:"rules" doc:"The live counters of the enforced rules, in the same form as in the response to a check"`
	Degraded  bool            `json:"degraded,omitempty" doc:"True if Redis was unavailable, in which case rules is empty"`
	report.History
}

// registerKeyUsage adds the one route that customers' programs call. It is under /portal, which faces the internet.
func (h *Handler) registerKeyUsage(router *gin.Engine) {
	h.publicFlushes = rate.NewLimiter(2, 10)
	router.GET(keyUsagePath, noStore, func(c *gin.Context) {
		key, err := check.FindKey(c.Request, h.Report.Enforcer)
		if err != nil {
			c.Header("WWW-Authenticate", "Bearer")
			WriteProblem(c, http.StatusUnauthorized, err.Error())
			return
		}
		usage, err := h.keyUsage(c, key)
		if err != nil {
			h.writeError(c, err)
			return
		}
		c.JSON(http.StatusOK, usage)
	})
	describeKeyUsage(h.api.OpenAPI())
}

func (h *Handler) keyUsage(c *gin.Context, key catalog.Subject) (u keyUsage, _ error) {
	ctx := c.Request.Context()
	holder := model.Actor{Role: model.RoleKeyHolder, Scope: key.Scope()}
	if err := h.Auth.Throttle(ctx, holder, http.MethodGet); err != nil {
		return u, err
	}
	subject, err := h.Report.OwnSubject(ctx, holder)
	if err != nil {
		return u, err
	}
	params := report.RangeParams{From: model.DateTime(c.Query("from")), To: model.DateTime(c.Query("to"))}
	within, err := h.Report.ParseRange(ctx, subject, params, report.ThisPeriod)
	if err != nil {
		return u, err
	}
	u = keyUsage{Key: subject.Key().Name, Plan: subject.Plan().Name, Paused: subject.Key().Paused, Suspended: subject.Account().Suspended}
	readHistory := h.Report.History
	if h.publicFlushes.Allow() {
		readHistory = h.Report.FreshHistory
	}
	if u.History, err = readHistory(ctx, subject, within.Period, report.Breakdown{}); err != nil {
		return u, err
	}
	enforced, err := h.Report.StandingsForHolder(ctx, subject, model.Caller{IP: check.ClientAddress(c.Request, h.Report.Enforcer.TrustedProxies)})
	u.Rules, u.Degraded, err = rulesOrDegraded(enforced, err)
	return u, err
}

func describeKeyUsage(document *huma.OpenAPI) {
	op := operation("GET "+keyUsagePath, "get-own-usage", "Read the allowance and usage of the key that is sent, without charging it")
	op.Security = []map[string][]string{{"key": {}}, {"bearerKey": {}}}
	text := &huma.Schema{Type: huma.TypeString}
	op.Parameters = []*huma.Param{
		{Name: "from", In: "query", Schema: text, Description: "The start of the period, as a date or timestamp; without from and to, the billing period so far"},
		{Name: "to", In: "query", Schema: text, Description: "The exclusive end of the period"},
	}
	op.Responses = map[string]*huma.Response{
		"200":     {Description: "OK", Content: jsonContent(schemaOf[keyUsage](document))},
		"default": {Description: "Error", Content: map[string]*huma.MediaType{"application/problem+json": {Schema: schemaOf[huma.ErrorModel](document)}}},
	}
	document.AddOperation(&op)
	document.Paths[op.Path].Servers = []*huma.Server{{URL: "/", Description: "--listen"}}
}
