// Package openapi turns the operations of an OpenAPI 3 or Swagger 2.0 document into route patterns. It
// reads only the paths and servers, so it accepts a document whose schemas are invalid or in other files.
package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/internal/write/configfile/yamltree"
)

// MaxBytes limits the size of a document.
const MaxBytes = 32 << 20

var (
	errTooLarge       = errors.New("the file is larger than 32 MiB")
	errNoOperations   = errors.New(`the document has no operations under "paths"`)
	errTooManyResults = fmt.Errorf("the document has more than %s operations, which is the limit of the setting", model.FormatAmount(model.MaxEndpoints))
)

// methods maps the fields of a path item that hold an operation to the methods of their patterns.
var methods = map[string]string{
	"get": "GET", "put": "PUT", "post": "POST", "delete": "DELETE", "options": "OPTIONS",
	"head": "HEAD", "patch": "PATCH", "trace": "TRACE", "query": "QUERY",
	"x-amazon-apigateway-any-method": "*",
}

// Options change how a document is read.
type Options struct {
	// BasePath, if set, replaces the base paths that the document declares. "/" stands for none.
	BasePath string
}

// Endpoints are the operations of a document.
type Endpoints struct {
	// Patterns are valid, and sorted by path with literal segments first.
	Patterns []string
	// Warnings name what was skipped.
	Warnings []model.InputWarning
}

// Read reads a document in YAML or JSON. If no operation is usable, it returns the warnings with the error.
func Read(file io.Reader, options Options) (Endpoints, error) {
	text, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return Endpoints{}, err
	}
	if len(text) > MaxBytes {
		return Endpoints{}, errTooLarge
	}
	tree, err := yamltree.ParseLongMappings(text, MaxBytes)
	if err != nil {
		return Endpoints{}, err
	}
	r := reader{document: document{Document: tree}, options: options}
	err = r.readPaths()
	slices.SortStableFunc(r.Patterns, comparePatterns)
	return r.Endpoints, cmp.Or(r.err(), err) // An error in the tree may have caused the other, so it wins.
}

type reader struct {
	document
	Endpoints
	options Options
}

func (r *reader) warn(node yamltree.Node, subject, message string) {
	warning := model.InputWarning{Line: int(node.Line), Field: model.Shorten(subject, 200), Message: model.Shorten(message, model.MaxMessageBytes)}
	r.Warnings = append(r.Warnings, warning)
}

func (r *reader) checkVersion() error {
	openapi, swagger := r.field(r.Root, "openapi").Value, r.field(r.Root, "swagger").Value
	major, _, _ := strings.Cut(strings.TrimSpace(cmp.Or(openapi, swagger)), ".")
	switch {
	case r.Root.Kind == yamltree.Null:
		return errors.New("the file is empty")
	case openapi == "" && swagger == "":
		return errors.New(`the file is not an OpenAPI document: it has no field "openapi" or "swagger" at its top level`)
	case major != "2" && major != "3":
		return fmt.Errorf("the document has version %.20q, but only OpenAPI 3 and Swagger 2.0 are supported", cmp.Or(openapi, swagger))
	}
	return nil
}

func (r *reader) readPaths() error {
	if err := r.checkVersion(); err != nil {
		return err
	}
	base := r.basePath(r.field(r.Root, "servers"), shortURL(r.field(r.Root, "basePath")))
	paths := r.field(r.Root, "paths")
	if ref := r.field(paths, "$ref"); ref.Value != "" {
		r.warn(ref, "paths", skippedBecause(externalRefError(ref.Value)))
	}
	for _, path := range r.entries(paths) {
		if isExtension := strings.HasPrefix(strings.ToLower(path.key.Value), "x-"); isExtension || path.key.Value == "$ref" {
			continue
		}
		if err := r.readPathItem(path, base); err != nil {
			r.warn(path.key, path.key.Value, skippedBecause(err))
		}
		if len(r.Patterns) > model.MaxEndpoints {
			return errTooManyResults
		}
	}
	if len(r.Patterns) == 0 {
		return errNoOperations
	}
	return nil
}

func skippedBecause(cause error) string {
	return "skipped: " + cause.Error()
}

func (r *reader) readPathItem(path entry, base string) error {
	fields, err := r.pathItemFields(path.value)
	if err != nil {
		return err
	}
	base = r.basePath(valueOf(fields, "servers"), base)
	for _, field := range fields {
		method, isOperation := methods[strings.ToLower(field.key.Value)]
		if !isOperation {
			continue
		}
		pattern, err := toPattern(method, r.basePath(r.field(field.value, "servers"), base), path.key.Value)
		if err != nil {
			return err
		}
		r.Patterns = append(r.Patterns, pattern)
	}
	return nil
}
