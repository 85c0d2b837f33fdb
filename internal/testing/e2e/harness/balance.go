package harness

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
)

// Balance is an account's prepaid money, in millionths of the currency.
type Balance struct {
	Granted, Spent, Balance int64
	Degraded                bool
}

// Balance returns an account's balance.
func (i *Instance) Balance(tb testing.TB, account string) Balance {
	tb.Helper()
	return Decode[Balance](tb, i.Admin(tb, http.MethodGet, "/accounts/"+account+"/balance", ""))
}

// Credit adds a new credit to an account's balance.
func (i *Instance) Credit(tb testing.TB, account, id string, amount int64) {
	tb.Helper()
	added, err := i.TryCredit(tb.Context(), account, id, amount)
	require.NoError(tb, err)
	require.True(tb, added, "the credit %s is a repeat", id)
}

// TryCredit sends a credit, and reports whether it was new. Unless the error is nil, it may or may not be stored.
func (i *Instance) TryCredit(ctx context.Context, account, id string, amount int64) (added bool, _ error) {
	status, body, err := i.TryCall(ctx, http.MethodPost, "/api/v1/accounts/"+account+"/credits", fmt.Sprintf(`{"id": %q, "amount": %d}`, id, amount))
	if err == nil && status != http.StatusCreated && status != http.StatusOK {
		err = fmt.Errorf("a credit was answered %d: %s", status, body)
	}
	return status == http.StatusCreated, err
}
