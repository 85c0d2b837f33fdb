package simulate

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
)

type subjectJSON struct {
	Subject  string          `json:"subject"`
	Requests int64           `json:"requests"`
	Refused  int64           `json:"refused"`
	Rules    []ruleStatsJSON `json:"rules"`
}

type ruleStatsJSON struct {
	Name     string `json:"name"`
	Label    string `json:"label,omitempty"`
	Refused  int64  `json:"refused"`
	Peak     int64  `json:"peak"`
	MinLimit Limit  `json:"needs"`
}

// WriteJSON writes the report with at most maxSubjects subjects. There may be millions, so each
// subject is encoded separately, on one line.
func (r *Report) WriteJSON(w io.Writer, maxSubjects int) error {
	head, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w) // Flush returns the first write error.
	_, _ = out.Write(bytes.TrimSuffix(head, []byte("\n}")))
	_, _ = out.WriteString(",\n  \"subjects\": [")
	separator := "\n    "
	for _, subject := range r.Subjects[:min(maxSubjects, len(r.Subjects))] {
		line, err := json.Marshal(r.subjectToJSON(subject))
		if err != nil {
			return err
		}
		_, _ = out.WriteString(separator + string(line))
		separator = ",\n    "
	}
	_, _ = out.WriteString("\n  ]\n}\n")
	return out.Flush()
}

func (r *Report) subjectToJSON(subject *Subject) subjectJSON {
	out := subjectJSON{Subject: subject.Name, Requests: subject.Requests, Refused: subject.Refused, Rules: []ruleStatsJSON{}}
	for i, stats := range subject.Rules {
		if stats.MinLimit > 0 {
			out.Rules = append(out.Rules, ruleStatsJSON{r.Rules[i].Name, r.Rules[i].Label, stats.Refused, stats.Peak, Limit(stats.MinLimit)})
		}
	}
	return out
}
