package accesslog

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// w3cFormat reads the W3C extended log format, as IIS and CloudFront write it.
// A #Fields directive names the fields of the rows below it, until the next one.
type w3cFormat struct {
	options Options
	times   *timeParser

	columns *columns // nil before the first #Fields
	// prefixParts is the number of parts in the prefix of the #Fields line.
	prefixParts int
	cloudFront  bool
	// date comes from the latest #Date, and is used for rows that have only a time of day.
	date  string
	cells []string
}

// escapedListSpaces removes the escaped spaces that IIS and CloudFront put in a list of addresses.
var escapedListSpaces = strings.NewReplacer(",+", ",", ",%20", ",", ",%2520", ",", `,\x20`, ",")

// expectsRow reports whether a row starts after a prefix of this length.
func (w *w3cFormat) expectsRow(prefixParts int) bool {
	return w.columns != nil && prefixParts == w.prefixParts
}

// readDirective reports whether the text is a directive, and applies it if so.
func (w *w3cFormat) readDirective(text string, prefixParts int) bool {
	if !strings.HasPrefix(text, "#") {
		return false
	}
	name, value, _ := strings.Cut(text, ":")
	switch strings.ToLower(name) {
	case "#fields":
		names := strings.Fields(value)
		w.columns = findColumns(names, w.options, roleAddress, roleForwardedFor)
		w.cloudFront = slices.Contains(names, "x-edge-location")
		w.times.zone = time.UTC // W3C times are always in UTC
		w.prefixParts = prefixParts
	case "#date":
		w.date, _, _ = strings.Cut(strings.TrimSpace(value), " ")
	case "#version", "#software", "#start-date", "#end-date", "#remark":
	default:
		return false
	}
	return true
}

func (w *w3cFormat) parseRow(text string) (fields, error) {
	if err := w.columns.checkRequired("field"); err != nil {
		return fields{}, err
	}
	if strings.Contains(text, "\t") {
		w.cells = slices.AppendSeq(w.cells[:0], strings.SplitSeq(text, "\t"))
	} else {
		w.cells = appendWords(w.cells[:0], text)
	}
	if len(w.cells) != len(w.columns.header) {
		return fields{}, fmt.Errorf("has %d fields, but #Fields names %d", len(w.cells), len(w.columns.header))
	}
	for i, value := range w.cells {
		if value == "-" {
			value = ""
		}
		w.cells[i] = unquote(value)
	}
	found := w.columns.extract(w.cells)
	if isTimeOfDay(found.time) {
		found.time = w.date + " " + found.time
	}
	if w.cloudFront { // CloudFront escapes the path a second time
		found.target = strings.ReplaceAll(found.target, "%25", "%")
	}
	if strings.Contains(found.subject, ",") {
		found.subject = escapedListSpaces.Replace(found.subject)
	}
	return found, nil
}
