package check_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/apptest"
	"github.com/quotaline/quotaline/internal/wire"
)

func pick[T any](random *rand.Rand, choices ...T) T {
	return choices[random.IntN(len(choices))]
}

// rewrites are what proxies and servers do to a path. They are written here with the standard
// library, apart from package route, so that the two can disagree.
var rewrites = []func(string) string{
	func(p string) string { before, _, _ := strings.Cut(p, "#"); return before },
	func(p string) string { decoded, _ := url.PathUnescape(p); return decoded },
	func(p string) string { return regexp.MustCompile(`;[^/]*`).ReplaceAllString(p, "") },
	func(p string) string {
		return path.Clean(strings.NewReplacer(`\`, "/", "%2e", ".", "%2E", ".").Replace(p))
	}, // as browsers do
	path.Clean,
}

// resolutions returns what a path becomes under each selection of the rewrites.
func resolutions(target string) []string {
	resolved := []string{target}
	for _, rewrite := range rewrites {
		for _, p := range slices.Clone(resolved) {
			resolved = append(resolved, rewrite(p))
		}
		resolved = slices.Compact(slices.Sorted(slices.Values(resolved)))
	}
	return resolved
}

// randomPath starts within the key's routes, and then may or may not leave them.
func randomPath(random *rand.Rand) string {
	target := pick(random, "/public", "/public/a", "/users/1", "/users", "/%70ublic", "/PUBLIC", "/admin")
	for range random.IntN(4) {
		target += pick(random, "/", "/", "/", "//", "%2F", "%2f", `\`, "%5C", ";x/", "#/", "")
		target += pick(random, "..", "..", ".", "%2e%2E", ".%2e", "..;", "..%3B", "admin", "public", "a")
	}
	return target
}

func TestNoSpellingOfAPathGetsPastAKeysRoutes(t *testing.T) {
	q := start(t)
	q.API("PATCH /accounts/acme/keys/first", `{"routes": ["GET /public/*", "GET /users/{id}"]}`).Expect(http.StatusOK)
	inRoutes := regexp.MustCompile(`^/(public(/.*)?|users/+[^/]+/*)$`)
	random, passed := rand.New(rand.NewPCG(16, 1)), 0
	for range 1500 {
		target := randomPath(random)
		response := pick(random,
			func() apptest.Response {
				return q.Do("GET /check", "", withKey, "X-Forwarded-Method: GET", forwardedURI(target))
			},
			func() apptest.Response { return q.Check(with(fmt.Sprintf(`"route": %q`, "GET "+target))) },
		)()
		if response.Status != http.StatusOK {
			require.Equal(t, wire.KeyRestricted, response.Answer().Reason, target)
			continue
		}
		passed++
		for _, resolved := range resolutions(strings.Replace(target, "%70", "p", 1)) {
			assert.Regexp(t, inRoutes, resolved, "%s passed", target)
		}
	}
	assert.Greater(t, passed, 300)
	assert.Less(t, passed, 1200)
}

func randomAddress(random *rand.Rand) netip.Addr {
	if random.IntN(2) == 0 {
		return netip.AddrFrom4([4]byte{203, 0, byte(112 + random.IntN(3)), byte(random.IntN(256))})
	}
	return netip.AddrFrom16([16]byte{0x20, 0x01, 0x0d, 0xb8, 5: byte(0xa + random.IntN(3)), 14: byte(random.IntN(256)), 15: byte(random.IntN(256))})
}

func spell(random *rand.Rand, address netip.Addr) string {
	if address.Is4() && random.IntN(2) == 0 {
		return address.String() + pick(random, "", ":443", " ")
	}
	asIPv6 := netip.AddrFrom16(address.As16())
	text := pick(random, asIPv6.String(), asIPv6.StringExpanded(), strings.ToUpper(asIPv6.StringExpanded())) + pick(random, "", "", "%eth0")
	return fmt.Sprintf(pick(random, "%s", "[%s]", "[%s]:443"), text)
}

func TestNoSpellingOfAnAddressGetsPastABlockOrAKeysNetworks(t *testing.T) {
	t.Parallel()
	q := apptest.Start(t, planWith(), trustingLoopback)
	// The lists are spelled oddly too.
	q.Apply(`networks: [{cidr: "::FFFF:203.0.112.9/120", action: block}, {cidr: "2001:0DB8:000A::1/48", action: block}]`)
	q.API("PATCH /accounts/acme/keys/first", `{"networks": ["::ffff:cb00:7000/119", "2001:db8:a::/47"]}`).Expect(http.StatusOK)
	in := func(address netip.Addr, networks ...string) bool {
		return slices.ContainsFunc(networks, func(network string) bool { return netip.MustParsePrefix(network).Contains(address) })
	}
	random, seen := rand.New(rand.NewPCG(16, 2)), map[string]int{}
	for range 600 {
		address, want := randomAddress(random), string(wire.KeyRestricted)
		if in(address, "203.0.112.0/24", "2001:db8:a::/48") {
			want = string(wire.AddressBlocked)
		} else if in(address, "203.0.113.0/24", "2001:db8:b::/48") {
			want = ""
		}
		spelled := spell(random, address)
		// A client can put anything before the address that its proxy appends.
		hops := pick(random, "", "203.0.113.1, ", "203.0.113.1,127.0.0.1,", "unknown, ") + spelled + pick(random, "", ", 10.0.0.1", ",::ffff:10.0.0.1")
		require.Equal(t, want, q.Do("GET /check", "", withKey, from(hops)).Header.Get(wire.HeaderReason), hops)
		require.Equal(t, want, q.Check(with(`"ip": "`+spelled+`"`)).Header.Get(wire.HeaderReason), spelled)
		seen[want]++
	}
	assert.Len(t, seen, 3)

	// These are 203.0.112.1 to some parsers. No check passes on them.
	for _, spelled := range []string{"203.000.112.001", "0313.0.0160.1", "0xcb.0.112.1", "3405803521", "203.0.28673"} {
		q.Check(with(`"ip": "` + spelled + `"`)).Expect(http.StatusBadRequest)
		q.Do("GET /check", "", withKey, from(spelled)).Expect(http.StatusForbidden)
	}
}
