package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/dustin/go-humanize/english"
	"github.com/gin-gonic/gin"

	"github.com/quotaline/quotaline/internal/model"
)

// permission returns an error that names the required roles, unless the actor has one of them.
type permission func(model.Actor) error

var (
	viewers permission = model.Actor.MayView
	admins  permission = model.Actor.MayAdminister
	// These two allow the same roles as the two above, and also the role provision.
	accountViewers permission = model.Actor.MayViewAccounts
	provisioners   permission = model.Actor.MayProvision
)

type actorKey struct{}

func actorOf(ctx context.Context) model.Actor {
	return ctx.Value(actorKey{}).(model.Actor)
}

func (h *Handler) authenticate(c *gin.Context) {
	actor, known := h.Auth.TokenActor(c.GetHeader("Authorization"))
	if !known {
		c.Header("WWW-Authenticate", "Bearer")
		WriteProblem(c, http.StatusUnauthorized, `send a valid token as "Authorization: Bearer TOKEN"; this one is missing, unknown or expired`)
		return
	}
	// Every body is read as JSON, even though curl -d labels it as a form.
	c.Request.Header.Set("Content-Type", "application/json")
	c.Request = c.Request.WithContext(context.WithValue(c.Request.Context(), actorKey{}, actor))
}

// authorize runs before the body is read, so that a caller without the permission
// cannot make the server parse anything.
func (p permission) authorize(ctx huma.Context, next func(huma.Context)) {
	if err := p(actorOf(ctx.Context())); err != nil {
		WriteProblem(humagin.Unwrap(ctx), http.StatusForbidden, err.Error())
		return
	}
	next(ctx)
}

// describe returns a sentence for the OpenAPI document that names the required roles.
func (p permission) describe() string {
	var roles []string
	for _, role := range model.TokenRoles {
		if p(model.Actor{Role: role}) == nil {
			roles = append(roles, string(role))
		}
	}
	return "Needs the role " + english.WordSeries(roles, "or") + "."
}
