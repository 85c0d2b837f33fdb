package release_test

import (
	"bytes"
	"fmt"
	"html"
	"maps"
	"mime"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
)

var pageLink = regexp.MustCompile(`href="(/(?:console|portal)[^"#]*)`)

// openPages opens pages as an admin and as a customer would from their bookmarks.
func (s *session) openPages() {
	for _, address := range []string{"/console/sign-in", "/portal/sign-in"} {
		s.open(address)
	}
	s.follow(s.admin("POST /operators", `{"email": "admin@example.com", "role": "admin"}`), "password=the-password-of-the-admin")
	s.follow(s.admin("POST /accounts/acme/portal-links", ""), "")
	if s.pages == nil {
		// No link leads to the last three.
		s.crawl("/", "/portal", "/console/billing/export?format=csv", "/console/plans/basic/compare?from=1&to=1", "/portal/logo")
		return
	}
	for _, address := range s.pages {
		s.open(address)
	}
}

// crawl follows every link, except links that differ from a visited one only in their query values.
func (s *session) crawl(addresses ...string) {
	visited := map[string]bool{}
	for ; len(addresses) > 0; addresses = addresses[1:] {
		address, err := url.Parse(addresses[0])
		require.NoError(s.t, err)
		kind := fmt.Sprint(address.Path, slices.Sorted(maps.Keys(address.Query())))
		if visited[kind] {
			continue
		}
		visited[kind] = true
		s.pages = append(s.pages, addresses[0])
		for _, link := range pageLink.FindAllSubmatch(s.open(addresses[0]), -1) {
			addresses = append(addresses, html.UnescapeString(string(link[1])))
		}
	}
}

// open records what kind of page an address leads to. A redirect counts as the same result, unless
// it leads to the sign-in page.
func (s *session) open(address string) []byte {
	page := s.send("GET "+address, "")
	mediaType, _, _ := mime.ParseMediaType(page.header.Get("Content-Type")) // an error shows as a change of type
	s.observed["page "+address] = fmt.Sprintf("%d %s, sign-in: %t", page.status, mediaType, strings.HasSuffix(page.path, "/sign-in"))
	if mediaType == "text/csv" {
		// A download may have a byte-order mark, since it is for spreadsheets.
		s.observed.addColumns(s.t, "page "+address, bytes.TrimPrefix(page.body, []byte("\uFEFF")))
	}
	return page.body
}
