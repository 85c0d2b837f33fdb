package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"strings"
)

// client is signed in to the console, and to the large account's portal.
type client struct {
	http.Client
	baseURL string
}

func signIn(ctx context.Context, joinLink string) (*client, error) {
	jar, err := cookiejar.New(nil)
	if err != nil {
		return nil, err
	}
	c := &client{Client: http.Client{Jar: jar}}
	c.baseURL, _, _ = strings.Cut(joinLink, "/console")
	if _, err := c.fetch(ctx, "POST", joinLink, "email=bench@example.com&password="+token); err != nil {
		return nil, err
	}
	var link struct{ URL string }
	body, err := c.fetch(ctx, "POST", c.baseURL+"/api/v1/accounts/large/portal-links", "")
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(body, &link); err != nil {
		return nil, err
	}
	_, err = c.fetch(ctx, "POST", link.URL, "")
	return c, err
}

func (c *client) open(ctx context.Context, method, url, body, accept string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Accept": {accept}, "Authorization": {"Bearer " + token}, "Content-Type": {"application/x-www-form-urlencoded"}}
	response, err := c.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode > http.StatusCreated || strings.HasSuffix(response.Request.URL.Path, "/sign-in") {
		_ = response.Body.Close()
		return nil, fmt.Errorf("%s ended at %s with %s", url, response.Request.URL.Path, response.Status)
	}
	return response.Body, nil
}

func (c *client) fetch(ctx context.Context, method, url, body string) ([]byte, error) {
	answer, err := c.open(ctx, method, url, body, "*/*")
	if err != nil {
		return nil, err
	}
	defer answer.Close()
	return io.ReadAll(answer)
}

func (c *client) check(ctx context.Context, secret string) error {
	_, err := c.fetch(ctx, "POST", c.baseURL+"/check", `{"key": "`+secret+`"}`)
	return err
}
