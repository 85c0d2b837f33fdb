// Package migrations holds the database schema, as steps for golang-migrate.
// A released step is never edited.
package migrations

import "embed"

// Files are the steps.
//
//go:embed *.sql
var Files embed.FS
