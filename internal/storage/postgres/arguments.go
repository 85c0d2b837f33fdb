package postgres

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/quotaline/quotaline/internal/model"
)

// column returns one field of each row, as an array argument for unnest.
func column[Row, Field any](rows []Row, field func(*Row) Field) []Field {
	fields := make([]Field, len(rows))
	for i := range rows {
		fields[i] = field(&rows[i])
	}
	return fields
}

// RowsPerStatement bounds a statement's arguments, which the driver copies several times.
const RowsPerStatement = 10_000

// InChunks calls write with parts of the rows, and not at all if there are none.
func InChunks[Row any](rows []Row, write func([]Row) error) error {
	for chunk := range slices.Chunk(rows, RowsPerStatement) {
		if err := write(chunk); err != nil {
			return err
		}
	}
	return nil
}

// sanitizeText replaces NUL bytes and invalid UTF-8, which Postgres rejects in text.
func sanitizeText(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
}

// foldName returns the folded form of a name. For an invalid name, which Postgres might reject, it
// returns "", which matches nothing.
func foldName(name string) string {
	if !model.IsName(name) {
		return ""
	}
	return model.Fold(name)
}

func foldNames(names []string) []string {
	return column(names, func(name *string) string { return foldName(*name) })
}

func marshalList[T model.Override | model.FieldChange | time.Time | string](list []T) []byte {
	text, _ := json.Marshal(list) // cannot fail for these types
	return text
}

// listOrNull encodes an empty list as SQL's NULL. Postgres cannot expand JSON's null as an array, and NULL also saves
// the catalog from decoding JSON for the many keys without restrictions.
func listOrNull(list []string) []byte {
	if len(list) == 0 {
		return nil
	}
	return marshalList(list)
}
