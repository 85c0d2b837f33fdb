package model

import (
	"errors"
	"fmt"
	"strings"

	"github.com/quotaline/quotaline/internal/route"
)

// The size limits of the setting "endpoints". The total keeps the longest list within what one request
// to the API or one field of a form may hold.
const (
	MaxEndpoints      = 2000
	maxEndpointsBytes = 240 << 10
)

var errEndpointsTooLong = errors.New("the patterns must be at most 240 KiB in total")

// normalizeEndpoints returns the patterns in their canonical spelling, without duplicates. The error is
// [Problems].
func normalizeEndpoints(patterns []string) ([]string, error) {
	if len(patterns) > MaxEndpoints {
		return nil, Invalid("endpoints", fmt.Sprintf("at most %s patterns are allowed, and this list has %s",
			FormatAmount(MaxEndpoints), FormatAmount(int64(len(patterns)))))
	}
	var problems Problems
	normalized, seen, size := []string{}, map[string]bool{}, 0
	for i, pattern := range patterns {
		problems.Add(ItemPath("endpoints", i), CleanEndpoint(&pattern))
		if !seen[pattern] {
			seen[pattern] = true
			normalized = append(normalized, pattern)
			size += len(pattern)
		}
	}
	if size > maxEndpointsBytes {
		problems.Add("endpoints", errEndpointsTooLong)
	}
	return normalized, problems.Err()
}

// CleanEndpoint validates a route pattern, and gives it its canonical spelling.
func CleanEndpoint(pattern *string) error {
	if err := CleanText(pattern, maxRouteLength); err != nil {
		return err
	}
	if _, err := route.ParsePattern(*pattern); err != nil {
		return err
	}
	*pattern = route.NormalizePattern(*pattern)
	return nil
}

// ParseEndpoints parses one pattern a line, and skips blank lines. The error names the first bad line.
func ParseEndpoints(text string) ([]string, error) {
	if len(text) > MaxListTextBytes {
		return nil, errEndpointsTooLong
	}
	var patterns []string
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		if err := CleanEndpoint(&line); err != nil {
			return nil, fmt.Errorf("line %d, %.60q, %w", i+1, line, err)
		}
		patterns = append(patterns, line)
	}
	return patterns, nil
}
