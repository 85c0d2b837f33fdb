package jwtauth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

const (
	// fetchTimeout covers the discovery document and the JWKS together.
	fetchTimeout     = 10 * time.Second
	maxDocumentBytes = 1 << 20
	maxRedirects     = 5
	discoveryPath    = "/.well-known/openid-configuration"
)

// fetcher reads the issuer's keys over HTTP. It is not safe for concurrent use.
type fetcher struct {
	config  Config
	client  *http.Client
	now     func() time.Time
	timeout time.Duration

	discoveredURL string
	discoveredAt  time.Time
}

func newFetcher(config Config, now func() time.Time) *fetcher {
	return &fetcher{
		config:  config,
		client:  &http.Client{CheckRedirect: checkRedirect},
		now:     now,
		timeout: fetchTimeout,
	}
}

func (f *fetcher) fetch(ctx context.Context) (keySet, error) {
	ctx, cancel := context.WithTimeout(ctx, f.timeout)
	defer cancel()
	url, err := f.jwksURL(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the discovery document: %w", err)
	}
	keys, err := f.readKeys(ctx, url)
	if err != nil {
		f.discoveredURL = "" // The keys may have moved.
		return nil, fmt.Errorf("read the signing keys: %w", err)
	}
	return keys, nil
}

func (f *fetcher) readKeys(ctx context.Context, url string) (keySet, error) {
	document, err := f.get(ctx, url)
	if err != nil {
		return nil, err
	}
	return parseKeySet(document)
}

// jwksURL reuses a recent discovery, so that a check that waits for a key waits for one request.
func (f *fetcher) jwksURL(ctx context.Context) (string, error) {
	if f.config.JWKSURL != "" {
		return f.config.JWKSURL, nil
	}
	if f.discoveredURL == "" || hasElapsed(refreshInterval, f.discoveredAt, f.now()) {
		url, err := f.discover(ctx)
		if err != nil {
			return "", err
		}
		f.discoveredURL, f.discoveredAt = url, f.now()
	}
	return f.discoveredURL, nil
}

func (f *fetcher) discover(ctx context.Context) (string, error) {
	document, err := f.get(ctx, strings.TrimSuffix(f.config.Issuer, "/")+discoveryPath)
	if err != nil {
		return "", err
	}
	var metadata struct {
		Issuer  string `json:"issuer"`
		JWKSURL string `json:"jwks_uri"`
	}
	if err := json.Unmarshal(document, &metadata); err != nil {
		return "", fmt.Errorf("the response is not valid: %w", err)
	}
	switch {
	case metadata.Issuer != f.config.Issuer:
		return "", fmt.Errorf("its issuer is %.200q, which differs from --jwt-issuer", metadata.Issuer)
	case !isHTTPURL(metadata.JWKSURL):
		return "", errors.New("its jwks_uri is not an http or https URL")
	case isDowngrade(f.config.Issuer, metadata.JWKSURL):
		return "", errors.New("its jwks_uri must use https, as the issuer does")
	}
	return metadata.JWKSURL, nil
}

func (f *fetcher) get(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "Quotaline")
	response, err := f.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered with status %d", request.URL.Redacted(), response.StatusCode)
	}
	document, err := io.ReadAll(io.LimitReader(response.Body, maxDocumentBytes+1))
	if err != nil {
		return nil, err
	}
	if len(document) > maxDocumentBytes {
		return nil, fmt.Errorf("the response is larger than %d MiB", maxDocumentBytes>>20)
	}
	return document, nil
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return errors.New("too many redirects")
	}
	if isDowngrade(via[len(via)-1].URL.String(), next.URL.String()) {
		return errors.New("a redirect from https to http is not allowed")
	}
	return nil
}

// isDowngrade reports whether following a link would give up TLS, so that the keys could be forged in transit.
func isDowngrade(from, to string) bool {
	return isHTTPS(from) && !isHTTPS(to)
}

func isHTTPS(url string) bool {
	return strings.HasPrefix(strings.ToLower(url), "https:")
}
