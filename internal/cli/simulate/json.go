package simulate

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
)

type subjectJSON struct {
	Subject  string        `json:"subject"`
	Requests int64         `json:"requests"`
	Refused  int64         `json:"refused"`
	Rules    []figuresJSON `json:"rules"`
}

type figuresJSON struct {
	Name    string `json:"name"`
	Refused int64  `json:"refused"`
	Peak    int64  `json:"peak"`
	Needs   Limit  `json:"needs"`
}

// WriteJSON writes the report with its first subjects. They may be millions, so
// each is encoded on its own, as one line.
func (r *Report) WriteJSON(w io.Writer, subjects int) error {
	head, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w) // it keeps the first error for Flush
	_, _ = out.Write(bytes.TrimSuffix(head, []byte("\n}")))
	_, _ = out.WriteString(",\n  \"subjects\": [")
	separator := "\n    "
	for _, subject := range r.Subjects[:min(subjects, len(r.Subjects))] {
		line, err := json.Marshal(r.jsonOf(subject))
		if err != nil {
			return err
		}
		_, _ = out.WriteString(separator + string(line))
		separator = ",\n    "
	}
	_, _ = out.WriteString("\n  ]\n}\n")
	return out.Flush()
}

func (r *Report) jsonOf(subject *Subject) subjectJSON {
	out := subjectJSON{Subject: subject.Name, Requests: subject.Requests, Refused: subject.Refused, Rules: []figuresJSON{}}
	for i, figures := range subject.Rules {
		if figures.Needs > 0 {
			out.Rules = append(out.Rules, figuresJSON{r.Rules[i].Name, figures.Refused, figures.Peak, Limit(figures.Needs)})
		}
	}
	return out
}
