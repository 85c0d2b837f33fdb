package api

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
)

// budgetBytes fits one body of the default maximum size, plus several of a typical size.
const budgetBytes = defaultMaxBodyBytes + defaultMaxBodyBytes/4

// bodyBudget limits the total size of the JSON bodies that are processed at once. Validation builds a
// tree of the body and lists every error in it, which can take a few hundred times the body's size.
// Viewers have a separate budget, so that they cannot delay a write.
type bodyBudget struct {
	admins, viewers func(huma.Context, func(huma.Context))
}

func newBodyBudget() bodyBudget {
	return bodyBudget{admins: limitInFlight(budgetBytes, bodyBytes), viewers: limitInFlight(budgetBytes, bodyBytes)}
}

func bodyBytes(request *http.Request) int64 {
	if request.ContentLength < 0 { // The length is unknown.
		return defaultMaxBodyBytes
	}
	return min(request.ContentLength, defaultMaxBodyBytes)
}

// wait blocks a request, before its body is read, until the body fits in the budget.
func (b bodyBudget) wait(ctx huma.Context, next func(huma.Context)) {
	switch {
	case ctx.Operation().MaxBodyBytes > defaultMaxBodyBytes: // handleRaw gives such a route its own budget.
		next(ctx)
	case actorOf(ctx.Context()).MayProvision() == nil:
		b.admins(ctx, next)
	default:
		b.viewers(ctx, next)
	}
}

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
