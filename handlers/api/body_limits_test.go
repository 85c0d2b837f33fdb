package api

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/model"
)

func TestLargeBodiesWaitForTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget, served, finish := newBodyBudget(), make(chan string, 8), make(chan struct{})
		send := func(name string, role model.Role, contentLength int64) {
			c, _ := gin.CreateTestContext(httptest.NewRecorder())
			c.Request = httptest.NewRequestWithContext(context.WithValue(t.Context(), actorKey{}, model.Actor{Role: role}), http.MethodPost, "/", nil)
			c.Request.ContentLength = contentLength
			go budget.wait(humagin.NewContext(&huma.Operation{MaxBodyBytes: defaultMaxBodyBytes}, c), func(huma.Context) {
				served <- name
				<-finish
			})
			synctest.Wait()
		}
		send("large", model.RoleViewer, defaultMaxBodyBytes)
		send("small", model.RoleViewer, 1000)
		send("of unknown length", model.RoleViewer, -1)
		send("an admin's", model.RoleAdmin, defaultMaxBodyBytes)
		assert.Equal(t, []string{"large", "small", "an admin's"}, []string{<-served, <-served, <-served})
		assert.Empty(t, served)

		close(finish)
		assert.Equal(t, "of unknown length", <-served)
	})
}
