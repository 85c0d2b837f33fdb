package accesslog

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	readSize     = 64 << 10
	maxLineBytes = 1 << 20
	gzipMagic    = "\x1f\x8b"
)

// lines yields the lines of a text, however they end.
type lines struct {
	scanner *bufio.Scanner
	number  int64
	// tooLong says that the current line passed maxLineBytes, and is only its end.
	tooLong bool
	afterCR bool
}

func linesOf(raw io.Reader) (*lines, error) {
	buffered := bufio.NewReaderSize(raw, readSize)
	text := io.Reader(buffered)
	if start, err := buffered.Peek(len(gzipMagic)); string(start) == gzipMagic {
		if text, err = gzip.NewReader(buffered); err != nil {
			return nil, fmt.Errorf("not a whole gzip file: %w", err)
		}
	} else if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	l := &lines{scanner: bufio.NewScanner(transform.NewReader(text, unicode.BOMOverride(transform.Nop)))}
	l.scanner.Buffer(make([]byte, readSize), maxLineBytes)
	l.scanner.Split(l.split)
	return l, nil
}

// next returns a line that is good until the next call, or [io.EOF].
func (l *lines) next() ([]byte, error) {
	if l.tooLong = false; l.scanner.Scan() {
		l.number++
		return l.scanner.Bytes(), nil
	}
	if err := l.scanner.Err(); err != nil {
		return nil, fmt.Errorf("cut short or damaged after line %d: %w", l.number, err)
	}
	return nil, io.EOF
}

func (l *lines) split(data []byte, atEOF bool) (advance int, line []byte, _ error) {
	start := 0
	if l.afterCR && len(data) > 0 && data[0] == '\n' {
		start = 1
	}
	line, _, ended := bytes.Cut(data[start:], []byte("\n"))
	line, _, endsInCR := bytes.Cut(line, []byte("\r"))
	switch {
	case ended || endsInCR:
		l.afterCR = endsInCR
		return start + len(line) + 1, line, nil
	case atEOF && len(line) > 0:
		return len(data), line, nil
	case len(data) >= maxLineBytes:
		l.tooLong, l.afterCR = true, false
		return len(data) - 1, nil, nil
	}
	return 0, nil, nil
}
