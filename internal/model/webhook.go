package model

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"net/netip"
	"net/url"
	"strconv"
	"time"
)

// MaxWebhooks bounds the deliveries of one event.
const MaxWebhooks = 20

// Webhook is an address of the operator's that is sent every event.
type Webhook struct {
	ID        int64     `json:"-"`
	Name      string    `json:"name"`
	URL       string    `json:"url"`
	CreatedAt time.Time `json:"created_at"`
}

// Normalize checks the webhook. An address that is plainly private is refused
// at once, but what a name resolves to is known only when it is dialled. The
// error is [Problems].
func (w *Webhook) Normalize(allowPrivate bool) error {
	var problems Problems
	problems.Add("name", CleanName(&w.Name))
	problems.Add("url", cleanWebhookURL(&w.URL, allowPrivate))
	return problems.Err()
}

func cleanWebhookURL(link *string, allowPrivate bool) error {
	if err := CleanText(link, 2000); err != nil {
		return err
	}
	parsed, err := url.Parse(*link)
	if err != nil || parsed.Hostname() == "" || (parsed.Scheme != "https" && parsed.Scheme != "http") {
		return errors.New(`must be a full address, such as "https://example.com/hooks/quotaline"`)
	}
	if _, err := strconv.ParseUint(parsed.Port(), 10, 16); err != nil && parsed.Port() != "" {
		return errors.New("has a port above 65535")
	}
	if address, err := netip.ParseAddr(parsed.Hostname()); err == nil && !allowPrivate {
		return CheckPublic(address)
	}
	return nil
}

// NewSigningSecret returns a secret in the form of Standard Webhooks.
func NewSigningSecret() string {
	key := make([]byte, 32)
	rand.Read(key)
	return "whsec_" + base64.StdEncoding.EncodeToString(key)
}

// Host returns the part of the URL that can hold no credential.
func (w *Webhook) Host() string {
	parsed, err := url.Parse(w.URL)
	if err != nil {
		return ""
	}
	return parsed.Host
}

// Facts describes the webhook for [Diff]. Viewers read the audit log, so a hash
// stands for the whole URL.
func (w *Webhook) Facts() []Fact {
	return []Fact{{"host", w.Host()}, {"url_sha256", HashOf(w.URL).String()[:8]}}
}

// DeliveryStatus is how far a delivery has come.
type DeliveryStatus string

// The statuses.
const (
	DeliveryPending DeliveryStatus = "pending"
	Delivered       DeliveryStatus = "delivered"
	DeliveryFailed  DeliveryStatus = "failed"
)

// Delivery is one event on its way to one webhook.
type Delivery struct {
	Event    Event          `json:"event"`
	Status   DeliveryStatus `json:"status" enum:"pending,delivered,failed"`
	Attempts []Attempt      `json:"attempts" doc:"Oldest first"`
	DueAt    time.Time      `json:"next_attempt_at,omitzero"`
}

// Attempt is one try at a delivery.
type Attempt struct {
	At         time.Time `json:"at"`
	StatusCode int       `json:"status_code,omitempty" doc:"Absent if there was no answer"`
	Error      string    `json:"error,omitempty" doc:"Absent if the answer was a 2xx"`
}

// retryWaits follow the failed attempts of a delivery, one each.
var retryWaits = []time.Duration{
	5 * time.Second, time.Minute, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour, 5 * time.Hour, 10 * time.Hour, day, day,
}

// Record adds an attempt, and decides what follows. A test is tried once.
func (d *Delivery) Record(attempt Attempt) {
	d.Attempts, d.DueAt = append(d.Attempts, attempt), time.Time{}
	switch {
	case attempt.Error == "":
		d.Status = Delivered
	case len(d.Attempts) > len(retryWaits) || d.Event.Type == WebhookTest:
		d.Status = DeliveryFailed
	default:
		d.DueAt = attempt.At.Add(retryWaits[len(d.Attempts)-1])
	}
}
