package portal_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/apptest"
)

func TestOnlyFailuresCountAgainstSigningIn(t *testing.T) {
	q := start(t)
	fail := func(key string) apptest.Response { return q.Visitor().Post("/portal/sign-in", "key", key) }
	for i := range 99 {
		fail(fmt.Sprint("guess-", i/10)).Expect(http.StatusUnprocessableEntity)
	}
	fail("guess-0").Expect(http.StatusTooManyRequests)
	for range 11 {
		q.KeyHolder(secret)
	}
	fail("the-hundredth-from-this-address").Expect(http.StatusUnprocessableEntity)
	assert.Contains(t, fail("one-more").Expect(http.StatusTooManyRequests).Text(), "Too many attempts")
}

func TestAKeyOpensABoundedNumberOfSessions(t *testing.T) {
	q := start(t)
	for range 100 {
		q.KeyHolder(secret)
	}
	q.Visitor().Post("/portal/sign-in", "key", secret).Expect(http.StatusTooManyRequests)
}
