package accesslog

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/quotaline/quotaline/internal/model"
)

// setLabel records a label, unless the log has no value for it.
func (f *fields) setLabel(name, value string) {
	if value == "" || value == "-" {
		return
	}
	if f.labels == nil {
		f.labels = map[string]string{}
	}
	f.labels[name] = strings.Clone(value)
}

// labelsOf returns a line's labels together with the fixed ones, and removes them from unseenLabels.
func (f *file) labelsOf(found *fields) (map[string]string, error) {
	if len(found.labels) == 0 {
		return f.options.Labels, nil
	}
	for name, value := range found.labels {
		if err := model.CheckLabelValue(value); err != nil {
			return nil, fmt.Errorf("the field %q: %w", f.options.LabelFields[name], err)
		}
		delete(f.unseenLabels, name)
	}
	labels := make(map[string]string, len(f.options.Labels)+len(found.labels))
	maps.Copy(labels, f.options.Labels)
	maps.Copy(labels, found.labels)
	return labels, nil
}

func (f *file) unseenLabelError() error {
	name := slices.Min(slices.Collect(maps.Keys(f.unseenLabels)))
	return fmt.Errorf("%s: no line has a value for --label-field %s=%s", f.name, name, f.unseenLabels[name])
}
