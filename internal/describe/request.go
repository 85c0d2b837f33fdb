package describe

import (
	"fmt"

	"github.com/quotaline/quotaline/internal/model"
)

// Upgrade summarizes a customer's upgrade request.
func Upgrade(request *model.Request) string {
	if request.Plan != "" {
		return "Move to the plan " + request.Plan
	}
	quota := request.Rule + " quota"
	if request.By != "" {
		quota += ", for every " + Unit(request.By)
	}
	return fmt.Sprintf("%s more%s (%s)", request.Measure.Format(request.Amount), unitSuffix(request.Measure), quota)
}
