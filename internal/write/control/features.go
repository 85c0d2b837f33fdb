package control

import (
	"context"
	"slices"

	"github.com/quotaline/quotaline/internal/model"
)

// useFeatures refuses a write that an older instance would misread.
func (d *draft) useFeatures(ctx context.Context) error {
	var used []model.Feature
	note := func(features []model.Feature) {
		for _, feature := range features {
			if !slices.Contains(used, feature) {
				used = append(used, feature)
			}
		}
	}
	for _, id := range d.savedPlans {
		plan := d.plans[id]
		note(plan.Features())
	}
	for i := range d.savedAccounts {
		note(d.savedAccounts[i].Features())
	}
	for i := range d.savedKeys {
		note(d.savedKeys[i].Features())
	}
	for _, feature := range used {
		if err := d.tx.UseFeature(ctx, feature); err != nil {
			return err
		}
	}
	return nil
}
