package simulate

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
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

// shownRules leaves out the values of labels that no request had.
func (r *Report) shownRules() []Rule {
	return slices.DeleteFunc(slices.Clone(r.Rules), func(rule Rule) bool { return rule.Label != "" && rule.SubjectsCovered == 0 })
}

func (r *Report) ruleRows() [][]string {
	rows := [][]string{{"RULE", "REFUSED", "SUBJECTS", "PEAK", "ALLOWS"}}
	for _, rule := range r.shownRules() {
		subjects := number(rule.SubjectsRefused) + " of " + number(rule.SubjectsCovered)
		rows = append(rows, []string{rule.title(), number(rule.Refused), subjects, rule.format(rule.Peak), rule.Description})
	}
	return rows
}

func (r *Report) limitRows() [][]string {
	rows := [][]string{{"RULE", "NOW", "99%", "99.9%", "ALL"}}
	for _, rule := range r.shownRules() {
		now := rule.format(rule.Limit)
		if rule.Limit == model.NoCap {
			now = "no cap"
		}
		rows = append(rows, []string{rule.title(), now, rule.formatLimit(rule.LimitFor99), rule.formatLimit(rule.LimitFor999), rule.formatLimit(rule.LimitForAll)})
	}
	return rows
}

func (r *Report) subjectRows(subjects []*Subject) [][]string {
	header := []string{"SUBJECT", "REQUESTS", "REFUSED"}
	for _, rule := range r.Rules {
		if rule.Label == "" {
			header = append(header, "PEAK "+rule.Name)
		}
	}
	rows := [][]string{append(header, "REFUSED BY")}
	for _, subject := range subjects {
		row := []string{printable(subject.Name), number(subject.Requests), number(subject.Refused)}
		var (
			refusedBy []string
			peak      int64
		)
		for i, stats := range subject.Rules {
			peak = max(peak, stats.Peak)
			if i+1 == len(r.Rules) || r.Rules[i+1].Label == "" { // All of a rule's values share a column.
				row = append(row, r.Rules[i].format(peak))
				peak = 0
			}
			if stats.Refused > 0 {
				refusedBy = append(refusedBy, r.Rules[i].title()+" "+number(stats.Refused))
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

func (r *Rule) title() string {
	if r.Label == "" {
		return r.Name
	}
	return r.Name + " (" + r.Label + ")"
}

func (r *Rule) format(amount int64) string {
	if r.Currency != "" {
		return r.Currency.Format(amount)
	}
	return number(amount)
}

func (r *Rule) formatLimit(limit Limit) string {
	switch limit {
	case 0:
		return "-"
	case Unattainable:
		return "none"
	}
	return r.format(int64(limit))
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
