package control

import (
	"context"
	"slices"

	"github.com/quotaline/quotaline/internal/model"
)

// useFeatures records the features that the write uses. It fails if a running instance lacks one.
func (d *draft) useFeatures(ctx context.Context) error {
	var used []model.Feature
	add := func(features []model.Feature) {
		for _, feature := range features {
			if !slices.Contains(used, feature) {
				used = append(used, feature)
			}
		}
	}
	for _, id := range d.savedPlans {
		plan := d.plans[id]
		add(plan.Features())
	}
	for i := range d.savedAccounts {
		add(d.savedAccounts[i].Features())
	}
	for i := range d.savedKeys {
		add(d.savedKeys[i].Features())
	}
	for _, feature := range used {
		if err := d.tx.UseFeature(ctx, feature); err != nil {
			return err
		}
	}
	return nil
}
