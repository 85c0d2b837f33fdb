package api_test

import (
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/read/report"
	"github.com/quotaline/quotaline/internal/testing/apptest"
)

const deployedSecret = "the-deployed-secret-of-acme"

func startWithKey(t *testing.T) *apptest.Instance {
	t.Helper()
	t.Parallel()
	return apptest.Start(t, `
plans: [{name: basic}]
accounts: [{name: acme, plan: basic, keys: [{name: main, secret: `+deployedSecret+`}]}]`)
}

func rotate(q *apptest.Instance, overlap time.Duration) (secret string) {
	body := `{"overlap_seconds": ` + strconv.Itoa(int(overlap.Seconds())) + `}`
	return q.API("POST /accounts/acme/keys/main/rotate", body).Expect(http.StatusOK).Secret()
}

// acceptedSecrets returns the indexes of the secrets that a check accepts.
func acceptedSecrets(q *apptest.Instance, secrets ...string) (indexes []int) {
	for i, secret := range secrets {
		if response := q.Check(`{"key": "` + secret + `"}`); response.Status == http.StatusOK {
			indexes = append(indexes, i)
		} else {
			response.Expect(http.StatusUnauthorized)
		}
	}
	return indexes
}

func TestARotationWithAnOverlapShortensNoEarlierOne(t *testing.T) {
	q := startWithKey(t)
	holder := q.KeyHolder(deployedSecret)
	secrets := []string{deployedSecret, rotate(q, time.Hour), rotate(q, 2*time.Hour), rotate(q, time.Minute)}
	q.API("PATCH /accounts/acme/keys/main", `{"budget": 1000}`).Expect(http.StatusOK)
	assert.Empty(t, changesOf(q.Apply(q.API("GET /config?hashes=true", "").Body)))
	assert.Equal(t, []int{0, 1, 2, 3}, acceptedSecrets(q, secrets...))
	assert.Equal(t, []int{0, 1, 2, 3}, acceptedSecrets(q.Peer(), secrets...), "on an instance that starts later")
	assert.Contains(t, q.API("GET /accounts/acme/keys/main", "").Body,
		`"older_secrets":[{"expires_at":"2026-03-10T13:00:00Z"},{"expires_at":"2026-03-10T14:00:00Z"}]`)
	assert.Contains(t, q.Customer("acme").Get("/portal/keys/main").Text(), "3 old secrets work")

	q.Clock.Advance(time.Hour - time.Second)
	assert.Equal(t, []int{0, 1, 3}, acceptedSecrets(q, secrets...))
	holder.Get("/portal").Expect(http.StatusOK)
	q.KeyHolder(deployedSecret)

	q.Clock.Advance(time.Second)
	assert.Equal(t, []int{1, 3}, acceptedSecrets(q, secrets...))
	holder.Get("/portal").Expect(http.StatusSeeOther)
	q.API("POST /accounts/acme/keys", `{"name": "again", "secret": "`+deployedSecret+`"}`).Expect(http.StatusUnprocessableEntity)
}

func TestARotationWithoutOverlapOrARevocationEndsEveryOldSecret(t *testing.T) {
	q := startWithKey(t)
	holder := q.KeyHolder(deployedSecret)
	secrets := []string{deployedSecret, rotate(q, time.Hour), rotate(q, time.Hour), rotate(q, 0)}
	assert.Equal(t, []int{3}, acceptedSecrets(q, secrets...))
	holder.Get("/portal").Expect(http.StatusSeeOther)

	secrets = append(secrets, rotate(q, time.Hour), rotate(q, time.Hour))
	assert.Equal(t, []int{3, 4, 5}, acceptedSecrets(q, secrets...))
	q.API("DELETE /accounts/acme/keys/main", "").Expect(http.StatusNoContent)
	assert.Empty(t, acceptedSecrets(q, secrets...))
}

func TestANinthOldSecretEndsTheOneNearestItsEnd(t *testing.T) {
	q := startWithKey(t)
	secrets := []string{deployedSecret, rotate(q, 24*time.Hour)}
	for range model.MaxOldSecrets - 1 {
		secrets = append(secrets, rotate(q, time.Hour))
	}
	assert.Len(t, acceptedSecrets(q, secrets...), 9)
	secrets = append(secrets, rotate(q, time.Hour))
	assert.Equal(t, []int{0, 2, 3, 4, 5, 6, 7, 8, 9}, acceptedSecrets(q, secrets...))
}

func TestARotationByAVersionThatKnowsOneOldSecretEndsTheOthers(t *testing.T) {
	q := startWithKey(t)
	holder := q.KeyHolder(deployedSecret)
	secrets := []string{deployedSecret, rotate(q, time.Hour), rotate(q, time.Hour), "the-secret-of-the-other-version"}

	conn, err := pgx.Connect(t.Context(), q.Config.DatabaseURL)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	hash := model.HashOf(secrets[3])
	_, err = conn.Exec(t.Context(), `
		WITH next AS (UPDATE installation SET revision = revision + 1 RETURNING revision)
		UPDATE keys SET hash = $1, former_hash = NULL, overlap_ends_at = NULL, revision = next.revision FROM next`, hash[:])
	require.NoError(t, err)

	holder.Get("/portal").Expect(http.StatusSeeOther)
	secrets = append(secrets, rotate(q, time.Hour))
	assert.Equal(t, []int{3, 4}, acceptedSecrets(q, secrets...))
}

func TestAKeyThatHasExpiredIsRefusedByFormsAndShownSoByTheAPI(t *testing.T) {
	q := startWithKey(t)
	admin, customer := q.SignIn("admin"), q.Customer("acme")
	for _, past := range []string{"2026-03-10", "2026-03-10 12:00"} {
		refused := admin.Post("/console/accounts/acme/new-key", "name", "old", "expires_at", past)
		assert.Contains(t, refused.Expect(http.StatusUnprocessableEntity).Text(), "be in the future")
	}
	admin.Post("/console/accounts/acme/new-key", "name", "new", "expires_at", "2026-03-10 12:01").Expect(http.StatusOK)

	created := q.API("POST /accounts/acme/keys", `{"name": "old", "expires_at": "2026-03-10"}`).Expect(http.StatusCreated)
	assert.Equal(t, model.KeyExpired, apptest.Decode[report.Key](created).Status)
	assert.Contains(t, admin.Post("/console/accounts/acme/keys/old/rotate", "overlap_seconds", "0").Expect(http.StatusConflict).Text(), "has expired")
	assert.Contains(t, customer.Post("/portal/keys/old/rotate", "overlap_seconds", "0").Expect(http.StatusConflict).Text(), "has expired")
	assert.Equal(t, created.Header.Get("ETag"), q.API("GET /accounts/acme/keys/old", "").Header.Get("ETag"), "neither form rotated it")

	rotated := q.API("POST /accounts/acme/keys/old/rotate", "").Expect(http.StatusOK)
	assert.Equal(t, model.KeyExpired, apptest.Decode[report.Key](rotated).Status)
}
