package console_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/apptest"
)

func TestTheBillingPageOffersTheLabelsInUse(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, "plans: [{name: free}]\naccounts: [{name: acme, plan: free}]")
	viewer := q.SignIn("viewer")
	assert.NotContains(t, viewer.Get("/console/billing").Text(), "label")

	q.Passes(1, `{"account": "acme", "labels": {"project": "alpha", "model": "large"}}`)
	assert.Contains(t, viewer.Get("/console/billing/export?format=csv&by=label:project").Body, ",1,0,1,alpha,")
	assert.Equal(t, []string{"Do not split", "model", "project"}, textsOf(viewer.Get("/console/billing").Find("select[name=by] option")))
}
