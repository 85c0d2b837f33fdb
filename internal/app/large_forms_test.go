package app_test

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/web/ui"
)

var fieldName = regexp.MustCompile(`<(?:input|select|textarea)[^>]* name="([^"]+)"`)

func TestRefusalsOfHugeFormsStaySmall(t *testing.T) {
	t.Parallel()
	const maxRefusalBytes, asForm = 100_000, "Content-Type: application/x-www-form-urlencoded"
	q := apptest.Start(t, `
plans: [{name: basic, rules: [{name: monthly, limit: 9, window: month}]}]
accounts: [{name: acme, plan: basic, keys: [{name: private}]}]`)
	sessions := map[string]string{"console": q.SignIn("admin").Cookie(), "portal": q.Customer("acme").Cookie()}
	manyFields := url.Values{}
	for i := range 20_000 {
		manyFields.Set(strconv.Itoa(i), "")
	}

	refused := 0
	for _, route := range q.Routes() {
		path, isPost := strings.CutPrefix(paths.Replace(route), "POST ")
		if !isPost || strings.HasPrefix(path, "/api/") || strings.Contains(path, "/plan") {
			continue
		}
		session := sessions[strings.Split(path, "/")[1]]
		withoutSearch, _, _ := strings.Cut(q.Do("GET "+path, "", session).Body, `<dialog id="palette-dialog"`)
		fields := fieldName.FindAllStringSubmatch(withoutSearch, -1)
		fields = slices.DeleteFunc(fields, func(field []string) bool { return field[1] == ui.FormIDField || field[1] == "target" })
		if len(fields) == 0 {
			continue
		}
		var hugeFields []string
		for _, field := range fields {
			hugeFields = append(hugeFields, field[1]+"="+strings.Repeat(`"`, 100_000)) // HTML takes five bytes for each
		}
		for _, body := range []string{strings.Join(hugeFields, "&"), manyFields.Encode()} {
			refusal := q.Do("POST "+path, body, session, asForm)
			assert.GreaterOrEqual(t, refusal.Status, http.StatusBadRequest, route)
			assert.Less(t, len(refusal.Body), maxRefusalBytes, route)
			refused++
		}
	}
	assert.Greater(t, refused, 30)

	for _, body := range []string{"rules[999].name=x", "costs[999].route=x&do=review", "prices[999].each=1"} {
		refusal := q.Do("POST /console/new/plan", body, sessions["console"], asForm).Expect(http.StatusUnprocessableEntity)
		assert.Contains(t, refusal.Text(), "at most 32 rules, 256 costs and 256 prices")
		assert.Less(t, len(refusal.Body), maxRefusalBytes)
	}
	assert.Contains(t, q.Visitor().Post("/portal/sign-in", "key", strings.Repeat("k", 20_000)).Text(), "larger than 16 KiB")
	assert.Empty(t, q.Log.String())
}
