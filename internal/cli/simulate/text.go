package simulate

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/quotaline/quotaline/internal/model"
)

// WriteText writes the report for a person, with its first subjects.
func (r *Report) WriteText(w io.Writer, subjects int) error {
	out := bufio.NewWriter(w) // it keeps the first error for Flush
	fmt.Fprintf(out, "Plan %s: %s from %s, %s to %s UTC\n\n", r.Plan,
		count(r.Requests, "request"), count(r.SubjectCount, "subject"), r.From.Format(time.DateTime), r.To.Format(time.DateTime))
	writeTable(out, r.totals())
	if len(r.Rules) > 0 {
		writeTable(out, r.ruleRows())
		fmt.Fprint(out, "The smallest limit that leaves this share of a rule's subjects untouched:\n\n")
		writeTable(out, r.limitRows())
	}
	if shown := r.Subjects[:min(subjects, len(r.Subjects))]; len(shown) > 0 {
		writeTable(out, r.subjectRows(shown))
		if more := len(r.Subjects) - len(shown); more > 0 {
			fmt.Fprintf(out, "And %s more; --top N lists N subjects.\n", number(int64(more)))
		}
	}
	for _, note := range r.Notes {
		fmt.Fprintln(out, note)
	}
	for _, skip := range r.FirstSkipped {
		fmt.Fprintln(out, "Skipped", skip)
	}
	return out.Flush()
}

func (r *Report) totals() [][]string {
	rows := [][]string{
		{"Allowed", number(r.Allowed), share(r.Allowed, r.Requests)},
		{"Refused", number(r.Refused), share(r.Refused, r.Requests)},
		{"Subjects refused", number(r.SubjectsRefused), share(r.SubjectsRefused, r.SubjectCount)},
	}
	if r.Delayed > 0 {
		rows = append(rows, []string{"Allowed after a delay", number(r.Delayed), share(r.Delayed, r.Requests)})
	}
	if r.Skipped > 0 {
		rows = append(rows, []string{"Lines skipped", number(r.Skipped), share(r.Skipped, r.Requests+r.Skipped)})
	}
	return rows
}

func (r *Report) ruleRows() [][]string {
	rows := [][]string{{"RULE", "REFUSED", "SUBJECTS", "PEAK", "ALLOWS"}}
	for _, rule := range r.Rules {
		subjects := number(rule.SubjectsRefused) + " of " + number(rule.SubjectsCovered)
		rows = append(rows, []string{rule.Name, number(rule.Refused), subjects, number(rule.Peak), rule.Description})
	}
	return rows
}

func (r *Report) limitRows() [][]string {
	rows := [][]string{{"RULE", "NOW", "99%", "99.9%", "ALL"}}
	for _, rule := range r.Rules {
		rows = append(rows, []string{rule.Name, number(rule.Limit), rule.LimitFor99.String(), rule.LimitFor999.String(), rule.LimitForAll.String()})
	}
	return rows
}

func (r *Report) subjectRows(subjects []*Subject) [][]string {
	header := []string{"SUBJECT", "REQUESTS", "REFUSED"}
	for _, rule := range r.Rules {
		header = append(header, "PEAK "+rule.Name)
	}
	rows := [][]string{append(header, "REFUSED BY")}
	for _, subject := range subjects {
		row := []string{printable(subject.Name), number(subject.Requests), number(subject.Refused)}
		var by []string
		for i, figures := range subject.Rules {
			if row = append(row, number(figures.Peak)); figures.Refused > 0 {
				by = append(by, r.Rules[i].Name+" "+number(figures.Refused))
			}
		}
		rows = append(rows, append(row, cmp.Or(strings.Join(by, "; "), "-")))
	}
	return rows
}

func writeTable(out io.Writer, rows [][]string) {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush() // out keeps the error
	fmt.Fprintln(out)
}

// printable keeps what a client sent from steering the terminal.
func printable(name string) string {
	if quoted := strconv.Quote(name); len(quoted) != len(name)+len(`""`) {
		return quoted
	}
	return name
}

func (l Limit) String() string {
	switch l {
	case 0:
		return "-"
	case NoLimit:
		return "none"
	}
	return number(int64(l))
}

func number(n int64) string {
	return model.FormatAmount(n)
}

func count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

// share never rounds some to none or most to all.
func share(part, whole int64) string {
	switch percent := 100 * float64(part) / float64(whole); {
	case part > 0 && percent < 0.1:
		return "<0.1%"
	case part < whole && percent > 99.9:
		return ">99.9%"
	default:
		return fmt.Sprintf("%.1f%%", percent)
	}
}
