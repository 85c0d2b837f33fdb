package alerts_test

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/jobs/alerts"
)

// This test only classifies the addresses, and connects to none of them.
func TestOnlyAddressesOfTheInternetArePublic(t *testing.T) {
	for text := range strings.FieldsSeq(`
		127.0.0.1 127.255.0.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 169.254.0.1 169.254.255.254
		100.64.0.1 100.127.255.255 192.0.0.8 198.19.0.1 224.0.0.1 240.0.0.1 255.255.255.255
		:: ::1 fe80::1 fe80::1%eth0 fc00::1 fd12::1 fec0::1 ff02::1 2001::1 2002:a00:1::%eth0
		::ffff:127.0.0.1 ::ffff:169.254.0.1 ::ffff:100.64.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1::`) {
		require.ErrorContains(t, alerts.CheckPublic(netip.MustParseAddr(text)), "--allow-private-webhooks", text)
	}
	for text := range strings.FieldsSeq(`
		11.0.0.1 172.15.255.255 172.32.0.0 100.63.255.255 100.128.0.0 169.253.0.1 223.255.255.254
		2600::1 2001:200::1 ::ffff:11.0.0.1 64:ff9b::11.0.0.1`) {
		assert.NoError(t, alerts.CheckPublic(netip.MustParseAddr(text)), text)
	}
}
