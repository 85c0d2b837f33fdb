package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
)

// quotaline is a client for the few calls of the admin API that the handler needs.
type quotaline struct {
	url, token string
}

type account struct {
	Name     string            `json:"name"`
	Emails   []string          `json:"emails"`
	Metadata map[string]string `json:"metadata"`
}

type credit struct {
	ID     string `json:"id"`
	Amount string `json:"amount"`
	Note   string `json:"note"`
}

// ensureAccount returns the name of the account that has an external id. If there is none, it creates one on
// the given plan, named after the customer. Every event needs this, because any of them may arrive first.
func (q *quotaline) ensureAccount(ctx context.Context, customerID, externalID, plan string) (string, error) {
	if name, err := q.findAccount(ctx, externalID); name != "" || err != nil {
		return name, err
	}
	fields := map[string]string{"name": customerID, "external_id": externalID, "plan": plan}
	_, err := q.call(ctx, request{method: http.MethodPost, path: "/accounts", body: fields}, nil)
	if hasStatus(err, http.StatusConflict) { // Another delivery may have just created it.
		if name, _ := q.findAccount(ctx, externalID); name != "" {
			return name, nil
		}
	}
	return customerID, err
}

// findAccount returns "" if no account has the external id.
func (q *quotaline) findAccount(ctx context.Context, externalID string) (name string, _ error) {
	var list struct{ Items []account }
	_, err := q.call(ctx, request{method: http.MethodGet, path: "/accounts?external_id=" + url.QueryEscape(externalID)}, &list)
	if err != nil || len(list.Items) == 0 {
		return "", err
	}
	return list.Items[0].Name, nil
}

// updateAccount reads an account, and saves the change that decide returns for it, unless that is nil.
// It starts over if the account has changed in between, so concurrent deliveries never undo each other.
func updateAccount[Change any](ctx context.Context, q *quotaline, name string, decide func(*account) *Change) error {
	path := "/accounts/" + name
	for {
		current := account{Metadata: map[string]string{}}
		etag, err := q.call(ctx, request{method: http.MethodGet, path: path}, &current)
		if err != nil {
			return err
		}
		change := decide(&current)
		if change == nil {
			return nil
		}
		_, err = q.call(ctx, request{method: http.MethodPatch, path: path, ifMatch: etag, body: change}, nil)
		if !hasStatus(err, http.StatusPreconditionFailed) {
			return err
		}
	}
}

func (q *quotaline) addCredit(ctx context.Context, name string, c credit) error {
	_, err := q.call(ctx, request{method: http.MethodPost, path: "/accounts/" + name + "/credits", body: c}, nil)
	return err
}

type request struct {
	method, path, ifMatch string
	body                  any
}

// call sends a request, and decodes the response into result unless that is nil.
func (q *quotaline) call(ctx context.Context, r request, result any) (etag string, _ error) {
	var body bytes.Buffer
	if r.body != nil {
		if err := json.NewEncoder(&body).Encode(r.body); err != nil {
			return "", err
		}
	}
	outgoing, err := http.NewRequestWithContext(ctx, r.method, q.url+"/api/v1"+r.path, &body)
	if err != nil {
		return "", err
	}
	outgoing.Header.Set("Authorization", "Bearer "+q.token)
	outgoing.Header.Set("Content-Type", "application/json")
	if r.ifMatch != "" {
		outgoing.Header.Set("If-Match", r.ifMatch)
	}
	response, err := http.DefaultClient.Do(outgoing)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return "", err
	case response.StatusCode >= http.StatusMultipleChoices:
		return "", fmt.Errorf("%s %s: %w", r.method, r.path, &statusError{status: response.StatusCode, body: text})
	case result != nil:
		err = json.Unmarshal(text, result)
	}
	return response.Header.Get("ETag"), err
}

type statusError struct {
	status int
	body   []byte
}

func (e *statusError) Error() string {
	return fmt.Sprintf("status %d: %.500s", e.status, bytes.TrimSpace(e.body))
}

func hasStatus(err error, status int) bool {
	failure, isStatus := errors.AsType[*statusError](err)
	return isStatus && failure.status == status
}

// unusableIfInvalid marks Quotaline's rejection of a value that came from the event, which no retry changes.
func unusableIfInvalid(err error) error {
	if hasStatus(err, http.StatusUnprocessableEntity) {
		return fmt.Errorf("%w: %w", errUnusable, err)
	}
	return err
}
