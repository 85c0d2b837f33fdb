package model

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"
)

// CleanText trims free text and checks that it can be stored and shown.
func CleanText(text *string, maxLength int) error {
	*text = strings.TrimSpace(strings.ReplaceAll(*text, "\r\n", "\n"))
	return checkText(*text, maxLength)
}

// checkText checks that text can be stored and shown.
func checkText(text string, maxLength int) error {
	switch {
	case !utf8.ValidString(text):
		return errors.New("must be UTF-8 text")
	case strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }),
		strings.ContainsAny(text, "\ufffe\uffff"): // YAML cannot represent these two.
		return errors.New("cannot contain control characters")
	case utf8.RuneCountInString(text) > maxLength:
		return fmt.Errorf("must be at most %s characters", FormatAmount(int64(maxLength)))
	}
	return nil
}

// CleanURL trims a URL and, unless it is empty, checks that it is an absolute HTTP(S) URL.
func CleanURL(rawURL *string) error {
	if err := CleanText(rawURL, 2000); err != nil || *rawURL == "" {
		return err
	}
	parsed, err := url.Parse(*rawURL)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "https" && parsed.Scheme != "http") {
		return errors.New(`must be a full address, such as "https://example.com"`)
	}
	return nil
}

var enumSeparators = strings.NewReplacer(" ", "_", "-", "_")

// normalizeEnum makes "Token Bucket" and "token-bucket" read as "token_bucket".
func normalizeEnum[T ~string](choice *T) {
	*choice = T(enumSeparators.Replace(Fold(strings.TrimSpace(string(*choice)))))
}

// MaxMessageBytes is exceeded only by a message that quotes a huge value.
const MaxMessageBytes = 400

// Shorten replaces unprintable characters, and truncates the line to about maxBytes. It removes the
// middle, because a message that quotes a long value has its explanation at either end.
func Shorten(line string, maxBytes int) string {
	line = strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, line)
	if len(line) <= maxBytes {
		return line
	}
	return strings.ToValidUTF8(line[:maxBytes/2]+"…"+line[len(line)-maxBytes/2:], "")
}
