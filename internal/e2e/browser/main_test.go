// Package browser_test follows a user through the pages, in Chromium.
package browser_test

import (
	"testing"

	"github.com/quotaline/quotaline/internal/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
