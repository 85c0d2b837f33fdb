package page

import (
	"errors"
	"io"
	"net/http"
	"net/url"

	"github.com/dustin/go-humanize"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/logo"
	"github.com/quotaline/quotaline/internal/write/networklist"
	"github.com/quotaline/quotaline/web/ui"
)

const (
	maxFormBytes = 1 << 20
	maxFileBytes = max(logo.MaxBytes, networklist.MaxBytes)
	// maxUploadBytes is generous, so that an oversized file gets an error beside its field. The excess
	// is read but not kept.
	maxUploadBytes = 64 << 20
	// maxAnonymousFormBytes limits what a client without a session can make the server read.
	maxAnonymousFormBytes = 16 << 10

	// A large form can take fifty times its size in memory to validate and render again.
	largeFormBytes          = 64 << 10
	maxConcurrentLargeForms = 2
)

// serveLimitingLargeForms makes a large form wait for a free slot before its body is read.
func (req *Request) serveLimitingLargeForms(serve func(*Request) error) error {
	length := req.gin.Request.ContentLength
	isLarge := length > largeFormBytes || length < 0 // a negative length is unknown
	if !isLarge || req.isGet() || req.Actor == (model.Actor{}) {
		return serve(req)
	}
	select {
	case req.site.largeFormSlots <- struct{}{}:
		defer func() { <-req.site.largeFormSlots }()
		return serve(req)
	case <-req.Done():
		return req.Err()
	}
}

func (req *Request) readForm() (*ui.Form, error) {
	httpReq := req.gin.Request
	limit, read := int64(maxFormBytes), readURLEncoded
	switch {
	case req.Actor == (model.Actor{}):
		limit = maxAnonymousFormBytes
	case req.IsAdmin() && req.gin.ContentType() == "multipart/form-data":
		limit, read = maxUploadBytes, readMultipart
	}
	if httpReq.ContentLength > limit {
		return nil, errFormTooLarge(limit)
	}
	httpReq.Body = http.MaxBytesReader(req.gin.Writer, httpReq.Body, limit)
	values, err := read(httpReq)
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, errFormTooLarge(tooLarge.Limit)
	} else if err != nil {
		return nil, model.Invalid("", "the form is incomplete or malformed, or has too many fields")
	}
	return &ui.Form{Values: values}, nil
}

func errFormTooLarge(limit int64) error {
	return model.Invalid("", "the form, with any file in it, is larger than "+humanize.IBytes(uint64(limit)))
}

func readURLEncoded(httpReq *http.Request) (url.Values, error) {
	err := httpReq.ParseForm()
	return httpReq.PostForm, err
}

// readMultipart truncates each part to one byte more than the largest text or file that any form accepts.
func readMultipart(httpReq *http.Request) (url.Values, error) {
	parts, err := httpReq.MultipartReader()
	if err != nil {
		return nil, err
	}
	values := url.Values{}
	for kept := 0; kept <= maxFileBytes+maxFormBytes; {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF means that the body was cut short
			return values, nil
		} else if err != nil {
			return nil, err
		}
		limit := int64(model.MaxListTextBytes)
		if part.FileName() != "" {
			limit = maxFileBytes
		}
		content, err := io.ReadAll(io.LimitReader(part, limit+1))
		if err != nil {
			return nil, err
		}
		values.Set(part.FormName(), string(content))
		kept += len(part.FormName()) + len(content)
	}
	return nil, &http.MaxBytesError{Limit: maxFileBytes + maxFormBytes}
}
