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
	readBufferBytes = 64 << 10
	maxLineBytes    = 1 << 20
	gzipMagic       = "\x1f\x8b"
)

// lineReader splits text into lines that end in LF, CRLF or CR.
type lineReader struct {
	scanner *bufio.Scanner
	number  int64
	// tooLong is true if the current line exceeded maxLineBytes, in which case only its end is kept.
	tooLong bool
	afterCR bool
}

func newLineReader(raw io.Reader) (*lineReader, error) {
	buffered := bufio.NewReaderSize(raw, readBufferBytes)
	text := io.Reader(buffered)
	start, err := buffered.Peek(len(gzipMagic))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if string(start) == gzipMagic {
		text, err = gzip.NewReader(buffered)
		if err != nil {
			return nil, fmt.Errorf("invalid gzip header: %w", err)
		}
	}
	l := &lineReader{scanner: bufio.NewScanner(transform.NewReader(text, unicode.BOMOverride(transform.Nop)))}
	l.scanner.Buffer(make([]byte, readBufferBytes), maxLineBytes)
	l.scanner.Split(l.split)
	return l, nil
}

// next returns the next line, which is valid until the following call, or [io.EOF].
func (l *lineReader) next() ([]byte, error) {
	l.tooLong = false
	if l.scanner.Scan() {
		l.number++
		return l.scanner.Bytes(), nil
	}
	if err := l.scanner.Err(); err != nil {
		return nil, fmt.Errorf("truncated or corrupt after line %d: %w", l.number, err)
	}
	return nil, io.EOF
}

func (l *lineReader) split(data []byte, atEOF bool) (advance int, line []byte, _ error) {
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
