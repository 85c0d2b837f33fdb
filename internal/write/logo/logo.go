// Package logo validates the image that an operator uploads for the portal.
package logo

import (
	"bytes"
	"errors"
	"net/http"
	"strings"
)

// MaxBytes bounds the size of a logo.
const MaxBytes = 256 << 10

// Check returns an error unless content is empty or a supported image of at most [MaxBytes].
func Check(content []byte) error {
	switch {
	case len(content) > MaxBytes:
		return errors.New("must be at most 256 KiB")
	case len(content) > 0 && MediaType(content) == "":
		return errors.New("must be a PNG, JPEG, GIF, WebP or SVG image")
	}
	return nil
}

// MediaType returns an image's media type, or "" for anything else.
func MediaType(content []byte) string {
	switch sniffed := http.DetectContentType(content); {
	case strings.HasPrefix(sniffed, "image/"):
		return sniffed
	case strings.HasPrefix(sniffed, "text/") && bytes.Contains(content, []byte("http://www.w3.org/2000/svg")):
		return "image/svg+xml"
	}
	return ""
}
