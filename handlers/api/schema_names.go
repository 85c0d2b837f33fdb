package api

import (
	"cmp"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
)

// releasedSchemaNames maps the name of a renamed Go type to the schema name under which
// it was released. Generated clients name their types after schemas, so those must not change.
var releasedSchemaNames = map[string]string{
	"UpgradeRequest": "Wish",
	"CreatedRequest": "FiledWish",
	"CounterValue":   "Spending",
	"TrialResult":    "Verdict",
}

func schemaName(t reflect.Type, hint string) string {
	name := huma.DefaultSchemaNamer(t, hint)
	return cmp.Or(releasedSchemaNames[name], name)
}
