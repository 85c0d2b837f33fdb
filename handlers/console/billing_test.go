package console_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheBillingPageExplainsColumnsOfTheExport(t *testing.T) {
	viewer := start(t).SignIn("viewer")
	page := viewer.Get("/console/billing")
	assert.Contains(t, page.Text(), "72 hours after its period ends")
	columns := textsOf(page.Find("main code"))
	assert.NotEmpty(t, columns)
	export := viewer.Get("/console/billing/export?format=csv").Body
	for _, column := range columns {
		assert.Contains(t, export, ","+column+",")
	}
}
