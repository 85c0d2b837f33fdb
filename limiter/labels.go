package limiter

import (
	"maps"
	"slices"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

// Selector picks requests by their Labels. For each label that it names, a request must have one of
// the listed values. The empty Selector picks every request.
type Selector map[string][]string

func (s Selector) clone() Selector {
	cloned := maps.Clone(s)
	for name, values := range cloned {
		cloned[name] = slices.Clone(values)
	}
	return cloned
}

func (s Selector) validate() *FieldError {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if err := validateName("when", name); err != nil {
			return err
		}
		if len(s[name]) == 0 || slices.Contains(s[name], "") {
			return fieldError("when."+name, "needs at least one value, and none that is empty")
		}
	}
	return nil
}

// conditions is a [Selector] as a list, which is quicker to walk than a map.
type conditions []condition

type condition struct {
	label  string
	values []string
}

func (s Selector) compile() (compiled conditions) {
	for label, values := range s {
		compiled = append(compiled, condition{label, slices.Clone(values)})
	}
	return compiled
}

func (cs conditions) match(labels map[string]string) bool {
	for _, c := range cs {
		if !slices.Contains(c.values, labels[c.label]) {
			return false
		}
	}
	return true
}

// LimitFor returns the limit for a value of the rule's By label.
func (r *Rule) LimitFor(label string) int64 {
	if limit, listed := r.Limits[label]; listed {
		return limit
	}
	return r.Limit
}

func (r *Rule) validateBy() *FieldError {
	switch {
	case r.By != "":
		if err := validateName("by", r.By); err != nil {
			return err
		}
	case len(r.Limits) > 0:
		return fieldError("limits", `needs "by" to name the label whose values it lists, as in "by: model"`)
	}
	for _, value := range slices.Sorted(maps.Keys(r.Limits)) {
		if value == "" {
			return fieldError("limits", "cannot list an empty value; checks without the label get the rule's limit")
		}
		if err := r.validateLimit("limits."+value, r.Limits[value]); err != nil {
			return err
		}
	}
	return nil
}

// counterFor returns the rule's counter for a value of its By label, or for "".
func (r *compiledRule) counterFor(label string) kernel.Counter {
	counter := r.counter
	if label != "" {
		counter.ID ^= r.byHash
		setLimit(&counter, r.LimitFor(label), r.Burst)
	}
	return counter
}

// appendLabelSuffix turns a subject's record name into the name of the record for one value of a
// label. Each value needs its own, because the script unpacks a whole record.
func appendLabelSuffix(name []byte, by, label string) []byte {
	if label == "" {
		return name
	}
	name = append(append(append(name, "%label:"...), by...), '=')
	return kernel.AppendEscaped(name, label)
}
