package model

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"strconv"
)

// ETag returns the HTTP entity tag for a resource's revision.
func ETag(revision int64) string {
	return `"` + strconv.FormatInt(revision, 10) + `"`
}

// contentRevision derives a revision from the content of a resource that has no stored revision. It is
// never 0, which means that a resource does not exist.
func contentRevision[T Settings | Webhook](value *T) int64 {
	text, _ := json.Marshal(value) // Marshal cannot fail for these types.
	sum := sha256.Sum256(text)
	return int64(binary.BigEndian.Uint64(sum[:])>>1 | 1)
}
