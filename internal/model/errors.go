package model

import (
	"errors"
	"fmt"
	"strings"

	"github.com/quotaline/quotaline/limiter"
)

// The kinds of [Error], for [errors.Is].
var (
	ErrNotFound        = errors.New("not found")
	ErrConflict        = errors.New("conflict")
	ErrStale           = errors.New("changed since it was read")
	ErrForbidden       = errors.New("forbidden")
	ErrTooManyAttempts = errors.New("too many attempts")
	ErrUnavailable     = errors.New("unavailable")
)

// Error is a failure whose message is meant for the caller, like the message of [Problems]. Any other
// error is internal: it is logged, and its text is not shown.
type Error struct {
	Kind    error
	Message string
	// Field, if set, is the field beside which a form shows the message.
	Field string
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.Kind }

// NewError returns an [Error].
func NewError(kind error, message string) error {
	return &Error{Kind: kind, Message: message}
}

// NotFound returns an [ErrNotFound] error that names the missing resource.
func NotFound(kind Kind, name string) error {
	return NewError(ErrNotFound, fmt.Sprintf("there is no %s named %.80q", kind, name))
}

// Problem is a validation error in one field.
type Problem struct {
	Field   string // Field is a path such as "rules[2].limit"
	Message string
	Line    int // Line is 0 unless the field came from a config file.
}

func (p Problem) String() string {
	text := p.Message
	if p.Field != "" {
		text = p.Field + ": " + text
	}
	if p.Line > 0 {
		text = fmt.Sprintf("line %d: %s", p.Line, text)
	}
	return text
}

// maxProblems keeps the response to a large invalid file readable.
const maxProblems = 20

// Problems is the error for invalid input.
type Problems []Problem

// Invalid returns the error for one bad field.
func Invalid(field, message string) error {
	return Problems{{Field: field, Message: message}}
}

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, problem := range ps {
		lines[i] = problem.String()
	}
	return strings.Join(lines, "\n")
}

// Add records err under a field, unless err is nil. If err is itself [Problems], the fields of those
// problems are appended to the path. Only the first problem of each field is kept.
func (ps *Problems) Add(field string, err error) {
	if err == nil {
		return
	}
	nested, ok := errors.AsType[Problems](err)
	if !ok {
		nested = Problems{{Message: err.Error()}}
	}
	if fieldErr, ok := errors.AsType[*limiter.FieldError](err); ok {
		nested = Problems{{Field: fieldErr.Field, Message: fieldErr.Problem}}
	}
	for _, problem := range nested {
		problem.Field = strings.Trim(field+"."+problem.Field, ".")
		if !ps.Full() && ps.MessageFor(problem.Field) == "" {
			problem.Message = Shorten(problem.Message, MaxMessageBytes)
			*ps = append(*ps, problem)
		}
	}
}

// Full reports whether further problems would be dropped.
func (ps Problems) Full() bool {
	return len(ps) >= maxProblems
}

// MessageFor returns the message about a field, or "".
func (ps Problems) MessageFor(field string) string {
	for _, problem := range ps {
		if problem.Field == field {
			return problem.Message
		}
	}
	return ""
}

// Err returns the problems as an error, or nil if there are none.
func (ps Problems) Err() error {
	if len(ps) == 0 {
		return nil
	}
	return ps
}

// ItemPath returns the path of a list's element.
func ItemPath(list string, index int) string {
	return fmt.Sprintf("%s[%d]", list, index)
}
