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

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
)

// WriteText writes the report as tables, with at most maxSubjects subjects.
func (r *Report) WriteText(w io.Writer, maxSubjects int) error {
	out := bufio.NewWriter(w) // Flush returns the first write error.
	fmt.Fprintf(out, "Plan %s: %s from %s, %s to %s UTC\n\n", r.Plan,
		describe.Count(r.Requests, "request"), describe.Count(r.SubjectCount, "subject"), r.From.Format(time.DateTime), r.To.Format(time.DateTime))
	writeTable(out, r.totals())
	if len(r.Rules) > 0 {
		writeTable(out, r.ruleRows())
		fmt.Fprint(out, "The smallest limit that leaves this share of a rule's subjects untouched:\n\n")
		writeTable(out, r.limitRows())
	}
	if shown := r.Subjects[:min(maxSubjects, len(r.Subjects))]; len(shown) > 0 {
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
		{"Allowed", number(r.Allowed), percentage(r.Allowed, r.Requests)},
		{"Refused", number(r.Refused), percentage(r.Refused, r.Requests)},
		{"Subjects refused", number(r.SubjectsRefused), percentage(r.SubjectsRefused, r.SubjectCount)},
	}
	if r.Delayed > 0 {
		rows = append(rows, []string{"Allowed after a delay", number(r.Delayed), percentage(r.Delayed, r.Requests)})
	}
	if r.Skipped > 0 {
		rows = append(rows, []string{"Lines skipped", number(r.Skipped), percentage(r.Skipped, r.Requests+r.Skipped)})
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
		var refusedBy []string
		for i, stats := range subject.Rules {
			row = append(row, number(stats.Peak))
			if stats.Refused > 0 {
				refusedBy = append(refusedBy, r.Rules[i].Name+" "+number(stats.Refused))
			}
		}
		rows = append(rows, append(row, cmp.Or(strings.Join(refusedBy, "; "), "-")))
	}
	return rows
}

func writeTable(out io.Writer, rows [][]string) {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush() // The caller's buffered writer keeps the error.
	fmt.Fprintln(out)
}

// printable quotes a name that has special characters, so that a client cannot control the terminal.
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
	case Unattainable:
		return "none"
	}
	return number(int64(l))
}

func number(n int64) string {
	return model.FormatAmount(n)
}

// percentage formats a percentage. It shows 0% and 100% only when they are exact.
func percentage(part, total int64) string {
	switch percent := 100 * float64(part) / float64(total); {
	case part > 0 && percent < 0.1:
		return "<0.1%"
	case part < total && percent > 99.9:
		return ">99.9%"
	default:
		return fmt.Sprintf("%.1f%%", percent)
	}
}
