package networklist_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/networklist"
)

func TestListsAsPeopleKeepThem(t *testing.T) {
	const clean = "192.0.2.0/24\n198.51.100.7\n2001:db8::/32\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for _, text := range []string{
		clean, utf16, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"),
		"192.0.2.0/24, 198.51.100.7,2001:db8::/32,",
		"192.0.2.0/24; 198.51.100.7;2001:db8::/32",
		" 192.0.2.9/24\t198.51.100.7/32\u00a02001:DB8:0::/32 ::ffff:198.51.100.7",
		"# Scrapers\n\n192.0.2.0/24 # was 10.0.0.1\n#10.0.0.2\n; 10.0.0.3\n// 10.0.0.4\n198.51.100.7 // 10.0.0.5\n2001:db8::/32 ; replaces 10.0.0.6",
		"Blocked addresses\n\nIP,Reason,Added\n192.0.2.0/24,scraper,31.12.2026 12:30:45\n,,\n\"198.51.100.7\",\"spam, mostly\"\n2001:db8::/32;abuse;2026-12-31",
		"Added,Reason,IP\n2026-01-31,\"spam, mostly\",192.0.2.0/24\n31.12.2026;;198.51.100.7\nscraper\t2001:db8::/32\tfor good",
		"[\n  \"192.0.2.0/24\",\n  \"198.51.100.7\", \"2001:db8::/32\"\n]",
	} {
		entries, err := networklist.Parse(text)
		require.NoError(t, err, text)
		var cidrs []string
		for _, entry := range entries {
			cidrs = append(cidrs, entry.CIDR.String())
		}
		assert.Equal(t, []string{"192.0.2.0/24", "198.51.100.7/32", "2001:db8::/32"}, cidrs, text)
	}
}

func TestWhatFollowsANetworkIsItsNote(t *testing.T) {
	for line, want := range map[string]string{
		"192.0.2.1,curl/8.5.0": "curl/8.5.0", "192.0.2.1 attacked 192.0.2.2": "attacked 192.0.2.2",
		"192.0.2.1": "", "192.0.2.1\t9": "9", "192.0.2.1 # a  scraper": "a scraper", "192.0.2.1 ; SBL123": "SBL123", `192.0.2.1,"spam"`: "spam", "spam,192.0.2.1,twice": "spam twice",
		"192.0.2.1 see https://example.com/report": "see https://example.com/report", "192.0.2.1 # \x00\xff": "\ufffd\ufffd",
	} {
		entries, err := networklist.Parse(line)
		require.NoError(t, err)
		assert.Equal(t, want, entries[0].Note)
	}
	entries, err := networklist.Parse("192.0.2.1 # " + strings.Repeat("long ", 100))
	require.NoError(t, err)
	assert.NoError(t, model.CleanText(&entries[0].Note, model.MaxNetworkNoteLength))
}

func TestNoAddressIsSilentlyDropped(t *testing.T) {
	for _, line := range []string{
		"192.0.2.256", "192.0.2", "192.0.2.*", "192.0.2.0/33", "192.000.002.001", "2001:db8:::1", "evil.example.com",
		"192.0.2.1-192.0.2.9", "192.0.2.1 - 192.0.2.9", "192.0.2.0 255.255.255.0", "192.0.2.0/255.255.255.0",
		"deny 192.0.2.1;", "evil.example.com,192.0.2.1", "192.0.2.1, 192.0.2", "192.0.2.1; 192.0.2.999", "192.0.2.1:443",
		"192.0.2.0 /24", "192.0.2.0,24", "192.0.2.7 - 20", "10.1/16", "2001:db8:1/48", "192.0.2.7/2",
		"192.0.2.0\t192.0.2.255\t24", "192.0.2.1 to 192.0.2.9", "192.0.2.1,spam,192.0.2.2", "cidr,action,note", "Start;End",
	} {
		_, err := networklist.Parse("# The first line\n" + line + "\n198.51.100.7")
		require.ErrorContains(t, err, fmt.Sprintf("line 2, %q", line))
	}
	for text, want := range map[string]string{
		"198.51.100.7\nlocalhost": "line 2", "# nothing yet": "has no address", strings.Repeat(" ", networklist.MaxBytes+1): "larger than 8 MiB",
	} {
		_, err := networklist.Parse(text)
		assert.ErrorContains(t, err, want)
	}
}
