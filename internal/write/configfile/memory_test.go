package configfile

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/quotaline/quotaline/internal/model"
)

// Each new field of an account or a key makes the estimate grow. `make bench-memory` applies these files.
func TestTheLargestFilesFitUnderACapOf2GiB(t *testing.T) {
	const freeUnderTheCap = 1_200_000_000
	account, key := reflect.TypeFor[model.AccountChange](), reflect.TypeFor[model.KeyChange]()
	fits := func(count, textBytes int, items ...reflect.Type) bool {
		budget := memoryBudget{available: freeUnderTheCap}
		for i := range count {
			for _, item := range items {
				budget.add(item, (i+1)*textBytes)
			}
		}
		return budget.err == nil
	}
	assert.True(t, fits(503_000, 120, account, key), "accounts in YAML")
	assert.True(t, fits(595_000, 90, account, key), "accounts in JSON")
	assert.True(t, fits(1_060_000, 60, key), "one account's keys")
	assert.False(t, fits(1_500_000, 15, key), "keys that aliases expand to")
}
