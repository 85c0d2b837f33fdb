package browser_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

func TestOperatorsAndTokens(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	server := harness.Serve("--data-dir", data).Start(t)
	admin := join(t, server.Link, "first@example.com")

	openSection(admin, "/console/tokens")
	admin.Follow("#new")
	admin.Type("#field-name", "deploy")
	admin.Choose("#field-role", "admin")
	admin.Follow("#submit")
	export := harness.Quotaline("export", "--url", server.URL, "--token", admin.Text("#secret code"))
	assert.Contains(t, export.Output(t), "plans:")
	admin.Follow("#next")
	admin.CheckAccessibility("tokens")
	admin.Follow(".delete")
	admin.Follow("#submit")
	assert.Contains(t, export.Run(t).Stderr, "rejected this token")

	openSection(admin, "/console/operators")
	admin.Follow("#new")
	admin.Type("#field-email", "second@example.com")
	admin.Follow("#submit")
	viewer := join(t, admin.Text("#secret code"), "")
	viewer.AllowConsoleError("status of 422")
	viewer.WaitText("h1", "Overview")
	viewer.WaitGone("#next-step")
	admin.Follow("#next")
	admin.CheckAccessibility("operators")

	viewer.Follow("#sign-out")
	viewer.Type("#field-email", "second@example.com")
	viewer.Type("#field-password", "a forgotten password")
	viewer.Follow("#submit")
	viewer.WaitContains("#problems", "The email address or the password is wrong.")
	viewer.CheckAccessibility("sign-in")
	viewer.Type("#field-password", password)
	viewer.Follow("#submit")
	viewer.WaitText(".stream-state", "Live")

	admin.Follow(`[data-email="second@example.com"] .remove`)
	admin.Follow("#submit")
	viewer.WaitText("h1", "Sign in")

	resetLink := harness.Quotaline("password-link", "First@example.com", "--data-dir", data, "--public-url", server.URL).Output(t)
	viewer.Navigate(strings.TrimSpace(resetLink))
	viewer.Type("#field-password", "another long password")
	viewer.Follow("#submit")
	viewer.WaitText(".who", "first@example.com")
}
