package postgres

import (
	"fmt"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
)

func limitClause(p model.Page) string {
	return fmt.Sprintf(" LIMIT nullif(%d, 0) OFFSET %d", p.Limit, p.Offset)
}

// filterOf is a field of a [Filter] as a query compares it.
func filterOf(name string) string {
	return model.Fold(storable(strings.TrimSpace(name)))
}
