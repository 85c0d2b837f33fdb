package enforce

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzOnlyTheReservationAsIssuedIsAccepted(f *testing.F) {
	e := &Enforcer{Secret: []byte("the installation's secret")}
	want := reservationToken{AccountID: 1, KeyID: 2, User: `"é`, IP: netip.MustParseAddr("2001:db8::1"), ID: 1<<53 - 1, At: 3, Expires: 4, Cost: 5}
	issued := e.sign(want)
	for _, seed := range []string{issued, issued + "=", issued + "\n", issued[1:], ".", "", (&Enforcer{}).sign(want)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := e.verify(text)
		if text != issued {
			require.Error(t, err)
			return
		}
		require.NoError(t, err)
		require.Equal(t, want, got)
	})
}
