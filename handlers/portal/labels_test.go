package portal_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/apptest"
)

const labelsConfig = `
plans:
  - name: llm
    rules:
      - {name: models, window: month, by: model, limit: 10, limits: {large: 2, small: 100, huge: 0}}
      - {name: projects, window: month, by: project, limit: 50}
      - {name: each, window: day, per: key, by: model, limit: 20}
      - {name: moonshots, window: day, when: {project: moonshot}, limit: 0}
accounts:
  - name: acme
    plan: llm
    overrides: [{rule: projects, label: moonshot, limit: 70}]
    keys:
      - {name: open, secret: the-open-key-of-acme}
      - {name: search, secret: the-search-key-of-acme, labels: {project: search}}
      - {name: lab, labels: {project: moonshot}}`

func withModel(key, name string) string {
	return fmt.Sprintf(`{"key": "the-%s-key-of-acme", "labels": {"model": %q}}`, key, name)
}

// valuesOf returns the name and the usage of each value of an open meter.
func valuesOf(page apptest.Response, rule string) []string {
	return page.Find("#rule-" + rule + " .values li").Map(func(_ int, value *goquery.Selection) string {
		return value.Find("strong").Text() + ": " + value.Find(".used").Text()
	})
}

func TestARuleWithByIsOneMeterThatOpens(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, labelsConfig)
	assert.Equal(t, 2, q.Passes(3, withModel("search", "large")))
	q.Passes(3, withModel("open", "<new>"))
	q.Passes(1, `{"account": "acme"}`)
	storeUsage(q)

	customer := q.Customer("acme")
	page := customer.Get("/portal")
	assert.Empty(t, valuesOf(page, "models"))
	assert.Contains(t, textOf(page, "#rule-models"), "most used: model large")
	assert.Contains(t, textOf(page, "#used-up-models"), "The quota “models” is used up for model large (2 requests a month")
	assert.Contains(t, page.Text(), stillRefused+"it is over the limit of 2 requests a month per account when model is large")

	link, _, _ := strings.Cut(page.Find("#values-models").AttrOr("href", ""), "#")
	assert.Equal(t,
		[]string{"large: 2 of 2 used", "<new>: 3 of 10 used", "No model: 1 of 10 used", "small: 0 of 100 used", "huge: 0 of 0 used"},
		valuesOf(customer.Get(link), "models"))
	page = customer.Get("/portal?open=each+projects")
	assert.Equal(t, []string{"<new>: 3 of 20 used", "large: 2 of 20 used", "No model: 1 of 20 used"}, valuesOf(page, "each"))
	assert.Equal(t, []string{"No project: 4 of 50 used", "search: 2 of 50 used", "moonshot: 0 of 70 used"}, valuesOf(page, "projects"))

	customer.Send(customer.Get("/portal/ask-for-more?rule=models").Form("#submit", "amount", "5")).Expect(http.StatusSeeOther)
	assert.Contains(t, textOf(customer.Get("/portal/plan"), "#requests"), "5 more (models quota, for every model)")
	q.API("POST /accounts/acme/top-ups", `{"rule": "models", "label": "large", "amount": 1}`).Expect(http.StatusOK)
	assert.Contains(t, customer.Get("/portal").Text(), passesNow)
}

func TestAKeysHolderSeesItsOwnValueAndNoOtherProject(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, labelsConfig)
	q.Passes(2, withModel("search", "small"))
	storeUsage(q)

	page := q.KeyHolder("the-search-key-of-acme").Get("/portal?open=projects")
	assert.Equal(t, "2 of 50 used", textOf(page, "#rule-projects .used"))
	assert.Equal(t, "project=search", textOf(page, "#key-labels"))
	assert.NotContains(t, page.Text(), "moonshot")
	assert.NotRegexp(t, `moonshot|search`, textOf(q.KeyHolder("the-open-key-of-acme").Get("/portal?open=projects"), "#rule-projects"))
}

func TestACustomerWithALabelledKeyIsToldWhyTheyCannotCreateOne(t *testing.T) {
	t.Parallel()
	customer := apptest.Start(t, labelsConfig).Customer("acme")
	for _, path := range []string{"/portal/keys", "/portal/new-key"} {
		page := customer.Get(path).Expect(http.StatusOK)
		assert.Contains(t, page.Text(), "provider can create another", path)
		assert.Zero(t, page.Find("#new-key, #new, #submit").Length(), path)
	}
	edit := customer.Get("/portal/keys/search/edit")
	assert.Zero(t, edit.Find("#field-labels, #field-spend_budget").Length())
	customer.Send(edit.Form("#submit", "labels", "project=other")).Expect(http.StatusSeeOther)
	assert.Equal(t, "project=search", textOf(customer.Get("/portal/keys/search"), "#key-labels"))
}

func TestAPageReadsOnlySomeOfAThousandProjectsButFindsTheFullest(t *testing.T) {
	t.Parallel()
	var config strings.Builder
	config.WriteString(labelsConfig)
	for i := range 1000 {
		fmt.Fprintf(&config, "\n      - {name: p%03[1]d, secret: the-p%03[1]d-key-of-acme, labels: {project: p%03[1]d}}", i)
	}
	q := apptest.Start(t, config.String())
	q.Passes(15, withModel("p999", "small"))
	storeUsage(q)

	page := q.Customer("acme").Get("/portal?open=projects")
	values := valuesOf(page, "projects")
	assert.Equal(t, "p999: 15 of 50 used", values[0])
	assert.Less(t, len(values), 160)
	assert.Contains(t, textOf(page, "#rule-projects .more-values"), "There are more.")
}
