package api

import (
	"encoding/json"
	"errors"

	"github.com/danielgtaylor/huma/v2"
)

// maxItems is more than any valid body of the default maximum size contains. An invalid body could hold
// half a million short items, and reporting an error for each would take 400 MB.
const maxItems = 120_000

var errTooManyItems = errors.New("has more than 120,000 list items and fields")

var boundedJSON = huma.Format{
	Marshal: huma.DefaultJSONFormat.Marshal,
	Unmarshal: func(text []byte, value any) error {
		if countCommas(text) >= maxItems {
			return errTooManyItems
		}
		return json.Unmarshal(text, value)
	},
}

// countCommas counts the commas outside of JSON strings.
func countCommas(text []byte) (commas int) {
	inString := false
	for i := 0; i < len(text); i++ {
		switch char := text[i]; {
		case char == '\\':
			i++
		case char == '"':
			inString = !inString
		case char == ',' && !inString:
			commas++
		}
	}
	return commas
}
