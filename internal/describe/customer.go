package describe

import (
	"fmt"

	"github.com/quotaline/quotaline/internal/model"
)

// Upgrade summarizes a customer's upgrade request.
func Upgrade(request model.UpgradeRequest) string {
	if request.Plan != "" {
		return "Move to the plan " + request.Plan
	}
	return fmt.Sprintf("%s more on the quota %s", model.FormatAmount(request.Amount), request.Rule)
}

// KeyLimit says why a customer cannot create a key, and what to do instead.
func KeyLimit(keys model.KeyCount) string {
	text := "the plan allows " + model.FormatAmount(keys.Max) + " keys, and every place is taken"
	if keys.StillCounted > 0 {
		text += "; a revoked or expired key keeps its place until its limits have run out"
	}
	return text + "; to replace a secret, rotate its key instead"
}
