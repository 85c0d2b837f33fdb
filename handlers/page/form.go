package page

import (
	"errors"
	"io"
	"net/http"
	"net/url"

	"github.com/dustin/go-humanize"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/logo"
	"github.com/quotaline/quotaline/web/ui"
)

const (
	maxFormBytes = 1 << 20
	// maxUploadBytes lets a file that is far too large be refused beside its field.
	// What a form cannot use of it is not kept.
	maxUploadBytes = 64 << 20
	// maxSignInBytes is all that anyone can make the server read without a session.
	maxSignInBytes = 16 << 10

	// A large form can take fifty times its size to check and to show again.
	largeFormBytes   = 64 << 10
	largeFormsAtOnce = 2
)

// serveInTurn makes a large form wait, unread, while others are being served.
func (v *Visit) serveInTurn(serve func(*Visit) error) error {
	length := v.gin.Request.ContentLength
	isLarge := length > largeFormBytes || length < 0 // unknown
	if !isLarge || v.isRead() || v.Actor == (model.Actor{}) {
		return serve(v)
	}
	select {
	case v.site.largeForms <- struct{}{}:
		defer func() { <-v.site.largeForms }()
		return serve(v)
	case <-v.Done():
		return v.Err()
	}
}

func (v *Visit) readForm() (*ui.Form, error) {
	request := v.gin.Request
	limit, read := int64(maxFormBytes), readFields
	switch {
	case v.Actor == (model.Actor{}):
		limit = maxSignInBytes
	case v.Admin() && v.gin.ContentType() == "multipart/form-data":
		limit, read = maxUploadBytes, readParts
	}
	if request.ContentLength > limit {
		return nil, errFormTooLarge(limit)
	}
	request.Body = http.MaxBytesReader(v.gin.Writer, request.Body, limit)
	values, err := read(request)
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

func readFields(request *http.Request) (url.Values, error) {
	err := request.ParseForm()
	return request.PostForm, err
}

// readParts cuts each part just past the size of the largest file that a form takes.
func readParts(request *http.Request) (url.Values, error) {
	parts, err := request.MultipartReader()
	if err != nil {
		return nil, err
	}
	values := url.Values{}
	for kept := 0; kept <= maxFormBytes; {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF means that the body was cut short
			return values, nil
		} else if err != nil {
			return nil, err
		}
		content, err := io.ReadAll(io.LimitReader(part, logo.MaxBytes+1))
		if err != nil {
			return nil, err
		}
		values.Set(part.FormName(), string(content))
		kept += len(part.FormName()) + len(content)
	}
	return nil, &http.MaxBytesError{Limit: maxFormBytes}
}
