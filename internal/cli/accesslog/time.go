package accesslog

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// DateOrder says whether 01/02/2026 is in February or January. If it is empty, the log's first date in
// that form must be unambiguous, like 13/02/2026.
type DateOrder string

// The date orders, as --date-order accepts them.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

var (
	errDateOrder  = errors.New("could have the day or the month first; set --date-order to dmy or mdy")
	errTime       = errors.New("is not a valid time such as 2026-01-31T14:30:00Z, or a Unix time")
	errLostDigits = errors.New("has lost digits in a spreadsheet; format its column as a number")

	dateLayouts = []string{
		"2006-1-2", "2/Jan/2006", "2006/1/2", "2006.1.2", "2.1.2006", "2.1.06", "2-Jan-2006", "2-Jan-06", "20060102",
		"2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006",
		"Mon, 2 Jan 2006", "Monday, January 2, 2006", "Monday, 2 January 2006",
	}
	clockLayouts = []string{"15:04:05", "15:04", "3:04:05PM", "3:04PM"}
	zoneLayouts  = []string{"Z07:00", "Z0700", "Z07"}
	yearLast     = regexp.MustCompile(`^(\d\d?)[/-](\d\d?)[/-](\d\d|\d{4})$`)
	// Spreadsheets put a narrow space before AM and PM.
	clockNormalizer = strings.NewReplacer(" ", "", "\u202f", "", "\u00a0", "", "UTC+", "+", "UTC-", "-", "GMT+", "+", "GMT-", "-", "UTC", "Z", "GMT", "Z")
)

// timeParser parses times as servers and spreadsheets write them. Adjacent lines usually have the same
// date and often the same time, so it caches the last of each.
type timeParser struct {
	zone  *time.Location
	order DateOrder

	lastText, lastDateText string
	last, lastDate         time.Time
}

func (p *timeParser) parse(text string) (time.Time, error) {
	switch text {
	case "":
		return time.Time{}, errors.New("has no time")
	case p.lastText:
		return p.last, nil
	}
	t, err := p.parseUncached(text)
	if err == nil && (t.Unix() <= 0 || t.Year() > 2200) {
		err = errTime
	}
	if err != nil {
		return t, fmt.Errorf("the time %.60q %w", text, err)
	}
	// The limiter counts in milliseconds.
	p.lastText, p.last = text, time.UnixMilli(t.UnixMilli()).UTC()
	return p.last, nil
}

func (p *timeParser) parseUncached(text string) (time.Time, error) {
	colon := strings.IndexByte(text, ':')
	if colon < 0 {
		if date, err := p.parseNumber(text); !errors.Is(err, strconv.ErrSyntax) {
			return date, err
		}
		return p.parseDateAndClock(text, "0:00")
	}
	if strings.HasSuffix(text, "Z") {
		if t, err := time.Parse(time.RFC3339, text); err == nil {
			return t, nil
		}
	}
	date := strings.TrimRight(text[:colon], "0123456789")
	if colon-len(date) == len("2006") { // as in 31/Jan/2026:14:30:00
		return p.parseDateAndClock(text[:colon], text[colon+1:])
	}
	return p.parseDateAndClock(strings.TrimRight(date, "Tt ,\u00a0"), text[len(date):])
}

// parseNumber parses a Unix time in any unit, or a spreadsheet's serial day number.
func (p *timeParser) parseNumber(text string) (time.Time, error) {
	number, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	const firstDay, lastDay, firstSecond = 30_000, 80_000, 1e8 // all between 1973 and 2119
	switch exponent := strings.IndexAny(text, "eE"); {
	case err != nil:
		return time.Time{}, strconv.ErrSyntax
	case exponent >= 0 && exponent < len("1.23456789"):
		return time.Time{}, errLostDigits
	case number >= firstDay && number < lastDay:
		wall := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC).Add(time.Duration(math.Round(number*24*60*60*1000)) * time.Millisecond)
		return combineDateAndClock(wall, wall, p.zone), nil
	case !(number >= firstSecond && number < 1e19):
		return time.Time{}, errTime
	}
	for number >= 1000*firstSecond {
		number /= 1000
	}
	return time.UnixMicro(int64(math.Round(number * 1e6))), nil
}

func (p *timeParser) parseDateAndClock(dateText, clockText string) (time.Time, error) {
	if dateText != p.lastDateText || dateText == "" {
		date, err := p.parseDate(dateText)
		if err != nil {
			return date, err
		}
		p.lastDateText, p.lastDate = dateText, date
	}
	clockText = clockNormalizer.Replace(strings.ToUpper(clockText))
	zone := p.zone
	if offset := strings.IndexAny(clockText, "Z+-"); offset >= 0 {
		// Go writes both an offset and a zone name, as in "+0000 UTC".
		zoned, err := parseAny(zoneLayouts, clockText[offset:offset+1]+strings.TrimSuffix(clockText[offset+1:], "Z"))
		if err != nil {
			return zoned, err
		}
		clockText, zone = clockText[:offset], zoned.Location()
	}
	clock, err := parseAny(clockLayouts, clockText)
	return combineDateAndClock(p.lastDate, clock, zone), err
}

// setZoneFromHeading uses the zone in a column heading such as "Time (UTC)" or "Time (GMT+02:00)".
func (p *timeParser) setZoneFromHeading(heading string) {
	_, zoneText, _ := strings.Cut(strings.ToUpper(heading), "(")
	if zoned, err := parseAny(zoneLayouts, clockNormalizer.Replace(strings.TrimRight(zoneText, ") "))); err == nil {
		p.zone = zoned.Location()
	}
}

func (p *timeParser) parseDate(text string) (time.Time, error) {
	parts := yearLast.FindStringSubmatch(text)
	if parts == nil {
		return parseAny(dateLayouts, text)
	}
	text = strings.Join(parts[1:], "/")
	dayFirst, dayErr := parseAny([]string{"2/1/2006", "2/1/06"}, text)
	monthFirst, monthErr := parseAny([]string{"1/2/2006", "1/2/06"}, text)
	switch {
	case p.order != "":
	case dayErr == nil && monthErr != nil:
		p.order = DayFirst
	case dayErr != nil && monthErr == nil:
		p.order = MonthFirst
	case !dayFirst.Equal(monthFirst):
		return time.Time{}, errDateOrder
	}
	if p.order == DayFirst {
		return dayFirst, dayErr
	}
	return monthFirst, monthErr
}

func parseAny(layouts []string, text string) (time.Time, error) {
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			return t, nil
		}
	}
	return time.Time{}, errTime
}

func combineDateAndClock(date, clock time.Time, zone *time.Location) time.Time {
	year, month, day := date.Date()
	hour, minute, second := clock.Clock()
	return time.Date(year, month, day, hour, minute, second, clock.Nanosecond(), zone)
}
