package page

import (
	"errors"
	"io"
	"net/http"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/web/ui"
)

const (
	maxFormBytes = 1 << 20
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

// Form returns the form that was sent. A file's content is its field's value.
func (v *Visit) Form() (*ui.Form, error) {
	request, limit, size := v.gin.Request, int64(maxFormBytes), "1 MiB"
	if v.Actor == (model.Actor{}) {
		limit, size = maxSignInBytes, "16 KiB"
	}
	request.Body = http.MaxBytesReader(v.gin.Writer, request.Body, limit)
	err := request.ParseForm()
	if err == nil && v.gin.ContentType() == "multipart/form-data" {
		err = readFiles(request)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, model.Invalid("", "the form, with any file in it, is larger than "+size)
	} else if err != nil {
		return nil, model.Invalid("", "the form is incomplete or malformed, or has too many fields")
	}
	return &ui.Form{Values: request.PostForm}, nil
}

func readFiles(request *http.Request) error {
	if err := request.ParseMultipartForm(maxFormBytes); err != nil {
		return err
	}
	for name, files := range request.MultipartForm.File {
		file, err := files[0].Open()
		if err != nil {
			return err
		}
		content, err := io.ReadAll(file)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		request.PostForm.Set(name, string(content))
	}
	return nil
}
