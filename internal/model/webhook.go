package model

import (
	"errors"
	"net/netip"
	"net/url"
	"strconv"
	"time"
)

// MaxWebhooks limits the number of webhooks, and thus the deliveries of one event.
const MaxWebhooks = 20

// Webhook is a URL to which every event is sent.
type Webhook struct {
	ID        int64     `json:"-"`
	Name      string    `json:"name"`
	URL       string    `json:"url"`
	Disabled  bool      `json:"disabled" doc:"True if no events are sent to the webhook. A 410 response disables it."`
	CreatedAt time.Time `json:"created_at"`
}

// WebhookChange updates the fields that are present.
type WebhookChange struct {
	URL      Optional[string] `json:"url,omitzero" doc:"A new URL also enables the webhook, unless disabled is given"`
	Disabled Optional[bool]   `json:"disabled,omitzero"`
}

// WithChange returns the webhook after a change. The error is [Problems].
func (w Webhook) WithChange(change WebhookChange, checkAddress func(netip.Addr) error) (Webhook, error) {
	var problems Problems
	if change.URL.Present {
		rawURL := change.URL.Value
		problems.Add("url", cleanWebhookURL(&rawURL, checkAddress))
		if rawURL != w.URL {
			w.URL, w.Disabled = rawURL, false
		}
	}
	change.Disabled.applyTo(&w.Disabled)
	return w, problems.Err()
}

// Revision returns a number that changes whenever the webhook does.
func (w *Webhook) Revision() int64 {
	return contentRevision(w)
}

// Normalize validates the webhook. A private IP address in the URL is rejected here, but a host name
// can be checked only when it is dialled. The error is [Problems].
func (w *Webhook) Normalize(checkAddress func(netip.Addr) error) error {
	var problems Problems
	problems.Add("name", CleanName(&w.Name))
	problems.Add("url", cleanWebhookURL(&w.URL, checkAddress))
	return problems.Err()
}

func cleanWebhookURL(rawURL *string, checkAddress func(netip.Addr) error) error {
	if err := CleanText(rawURL, 2000); err != nil {
		return err
	}
	parsed, err := url.Parse(*rawURL)
	if err != nil || parsed.Hostname() == "" || (parsed.Scheme != "https" && parsed.Scheme != "http") {
		return errors.New(`must be a full address, such as "https://example.com/hooks/quotaline"`)
	}
	if _, err := strconv.ParseUint(parsed.Port(), 10, 16); err != nil && parsed.Port() != "" {
		return errors.New("the port must be at most 65535")
	}
	if address, err := netip.ParseAddr(parsed.Hostname()); err == nil {
		return checkAddress(address)
	}
	return nil
}

// Host returns the URL's host, which unlike the rest of the URL cannot contain a credential.
func (w *Webhook) Host() string {
	parsed, err := url.Parse(w.URL)
	if err != nil {
		return ""
	}
	return parsed.Host
}

// WebhookSummary is a webhook with the state of its deliveries.
type WebhookSummary struct {
	Webhook
	Pending int64 `json:"pending" doc:"The number of pending deliveries"`
	// Latest is nil until something has been sent.
	Latest *Attempt `json:"latest_attempt,omitempty" doc:"The most recently started attempt of any delivery"`
}

// IsFailing reports whether the webhook is enabled, and its latest attempt failed.
func (w *WebhookSummary) IsFailing() bool {
	return !w.Disabled && w.Latest != nil && w.Latest.Error != ""
}
