package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/quotaline/quotaline/internal/model"
)

// UseFeature records that a write uses a feature. The first use fails while an instance that lacks
// the feature may still be serving.
func (tx *Tx) UseFeature(ctx context.Context, feature model.Feature) error {
	// The insert comes first, because its lock serializes this write with [DB.Join].
	added, err := tx.conn.Exec(ctx, "INSERT INTO features VALUES ($1, $2) ON CONFLICT DO NOTHING", feature.Name, feature.Description)
	if err != nil || added.RowsAffected() == 0 {
		return err
	}
	older, err := tx.InstancesLacking(ctx, feature)
	if err != nil || len(older) == 0 {
		return err
	}
	return model.NewError(model.ErrConflict, fmt.Sprintf(
		"this change uses %s, which an older Quotaline at %s does not understand; "+
			"finish the upgrade and try again (an instance that was killed counts for an hour after its last heartbeat)",
		feature.Description, strings.Join(older, ", ")))
}

// UseFeatures calls [Tx.UseFeature] for each feature.
func (tx *Tx) UseFeatures(ctx context.Context, features ...model.Feature) error {
	for _, feature := range features {
		if err := tx.UseFeature(ctx, feature); err != nil {
			return err
		}
	}
	return nil
}

// HasUsedFeature reports whether any write has used a feature.
func (q Queries) HasUsedFeature(ctx context.Context, feature model.Feature) (bool, error) {
	return queryValue[bool](ctx, q, "SELECT EXISTS (SELECT FROM features WHERE name = $1)", feature.Name)
}

// InstancesLacking names a few of the instances that may be serving without a feature.
func (q Queries) InstancesLacking(ctx context.Context, feature model.Feature) ([]string, error) {
	return collect(ctx, q, pgx.RowTo[string],
		"SELECT DISTINCT name FROM instances WHERE $1 <> ALL (features) AND seen_at > now() - $2::interval ORDER BY name LIMIT 5",
		feature.Name, instanceRetention)
}

// requireFeatures fails if the database uses a feature that is not in supported.
func (q Queries) requireFeatures(ctx context.Context, supported []model.Feature) error {
	unknown, err := collect(ctx, q, pgx.RowTo[string],
		"SELECT description FROM features WHERE name <> ALL ($1) ORDER BY name", featureNames(supported))
	if err != nil || len(unknown) == 0 {
		return err
	}
	return fmt.Errorf("the database needs a newer Quotaline, since it uses %s", strings.Join(unknown, ", and "))
}

func featureNames(features []model.Feature) []string {
	return column(features, func(f *model.Feature) string { return f.Name })
}
