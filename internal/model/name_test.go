package model_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/model"
)

func TestIsName(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"a", "azAZ09._-", "...", strings.Repeat("x", 64)} {
		assert.True(t, model.IsName(name), name)
	}
	for _, text := range []string{"", ".", "..", strings.Repeat("x", 65), "a b", "a\n", "é", "\xff", "/", ":", "@", "[", "`", "{"} {
		assert.False(t, model.IsName(text), text)
	}
}
