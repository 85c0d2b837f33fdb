// Package download builds the CSV and JSON files that the API and the pages offer.
package download

import (
	"bytes"
	"encoding/csv"
	"iter"
	"mime"
	"strconv"
	"strings"
)

// CSV is the content type of a CSV file.
const CSV = "text/csv; charset=utf-8"

// File is a download.
type File struct {
	ContentType string `header:"Content-Type"`
	Disposition string `header:"Content-Disposition"`
	Body        []byte
}

func csvFile(name string, rows iter.Seq[[]string]) (File, error) {
	var body bytes.Buffer
	writer := csv.NewWriter(&body)
	for row := range rows {
		_ = writer.Write(row) // Error reports it.
	}
	writer.Flush()
	return File{ContentType: CSV, Disposition: attachment(name + ".csv"), Body: body.Bytes()}, writer.Error()
}

func attachment(fileName string) string {
	return mime.FormatMediaType("attachment", map[string]string{"filename": fileName})
}

// escapeFormula prevents a spreadsheet from evaluating text as a formula (CSV injection).
func escapeFormula(text string) string {
	if strings.IndexAny(text, "=+-@\t\r") == 0 {
		return "'" + text
	}
	return text
}

func number(n int64) string {
	return strconv.FormatInt(n, 10)
}
