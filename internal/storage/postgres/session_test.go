package postgres

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/testenv"
)

func TestAWriteRunsUnderAnIdleTimeout(t *testing.T) {
	db, err := Open(t.Context(), testenv.Database(t))
	require.NoError(t, err)
	defer db.Close()
	var timeout string
	require.NoError(t, db.Write(t.Context(), func(tx *Tx) error {
		return tx.conn.QueryRow(t.Context(), "SHOW idle_in_transaction_session_timeout").Scan(&timeout)
	}))
	assert.Equal(t, "2min", timeout)
}
