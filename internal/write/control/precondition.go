package control

import (
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
)

// Precondition is the value of an If-Match header: the ETags that a writer accepts as the current state
// of a resource. The empty Precondition always holds.
type Precondition string

// MustNotExist is the precondition that the resource does not exist yet.
const MustNotExist Precondition = "new"

// check returns an error unless the precondition holds. Revision 0 means a missing resource.
func (p Precondition) check(kind model.Kind, revision int64) error {
	matches := func(tag string) bool {
		tag = strings.TrimSpace(tag)
		return tag == model.ETag(revision) || (tag == "*" && revision != 0)
	}
	switch {
	case p == MustNotExist && revision != 0:
		return model.NewError(model.ErrConflict, "a "+string(kind)+" with this name already exists")
	case p == "", p == MustNotExist, slices.ContainsFunc(strings.Split(string(p), ","), matches):
		return nil
	}
	return model.NewError(model.ErrStale, "the "+string(kind)+" changed after your last read; read again and retry")
}
