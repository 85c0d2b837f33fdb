package portal_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestTheBrandOutlivesPostgres(t *testing.T) {
	q := start(t)
	q.API("PATCH /settings", `{"product_name": "Snip", "logo": "R0lGODlh"}`).Expect(http.StatusOK)
	customer := q.Customer("acme")
	defer testenv.CutOff(t, q.Config.DatabaseURL)()

	page := customer.Get("/portal").Expect(http.StatusServiceUnavailable)
	assert.Equal(t, "Snip", page.Find(".brand").Text())
	assert.Equal(t, "GIF89a", customer.Get(page.Find(".brand img").AttrOr("src", "")).Expect(http.StatusOK).Body)
}
