// Package networklist reads lists of addresses and networks as people keep them: one or several to a line,
// with comments, notes, blank lines and a heading.
package networklist

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/quotaline/quotaline/internal/model"
)

// MaxBytes has room for the longest list, with a comment on each line.
const MaxBytes = 8 << 20

// separators also has what surrounds an address in CSV and JSON.
const separators = " \t\u00a0,;\"'[]"

// addressLike matches the start of what was meant as an address, valid or not, but no date or time of day.
const addressLike = `(\d{1,3}\.\d{1,3}\.(\d{1,3}\b|\*)|[[:xdigit:]:]*(::|(:[[:xdigit:]]+){4})|[[:xdigit:].:]*[.:][[:xdigit:]]+/\d)`

var (
	lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	netmasks   = netip.MustParsePrefix("255.0.0.0/8")

	anyAddress = regexp.MustCompile(`(^|[\s,;"'\[])` + addressLike)
	// addressColumn finds an address that starts a column, or ends a range, and so is no part of a note.
	addressColumn = regexp.MustCompile(`(^|[,;\t])[\s"']*(-|–|to|and)?\s*` + addressLike)
	// rangeLike finds "1.2.3.4 - 9", "1.2.3.0 /24", "1.2.3.0,24" and "1.2.3.0 1.2.3.255".
	rangeLike = regexp.MustCompile(`[\d:]\s+[-–/]\s*\d{1,3}\s*$|\.0[\s,;]+(([89]|[12]\d|3[01])\s*$|[\d.]+\.255\b)`)
	hostLike  = regexp.MustCompile(`\w\.\pL{2}`)
	// unreadColumn finds the heading of a column that would change what a row means.
	unreadColumn = regexp.MustCompile(`(?i)[,;\t][\s"]*(action|expires|expires_at|expiry|end|end[ _]ip|netmask|prefix[ _]length)[\s"]*([,;\t]|$)`)
)

var errNoAddress = errors.New("must list addresses such as 203.0.113.7, or networks such as 203.0.113.0/24; start a comment with #")

// Entry is a network, with the note or comment that follows it on its line.
type Entry struct {
	CIDR netip.Prefix
	Note string
}

// Parse returns the distinct networks of a list, in order. Only blank text may have none. The error names the
// first bad line.
func Parse(text string) (entries []Entry, _ error) {
	if len(text) > MaxBytes {
		return nil, errors.New("is larger than 8 MiB")
	}
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), text)
	if err != nil {
		return nil, err
	}
	seen, number := map[netip.Prefix]bool{}, 0
	for line := range strings.Lines(lineBreaks.Replace(text)) {
		number++
		cidrs, note, err := parseLine(line, len(entries) == 0)
		if err != nil {
			return nil, fmt.Errorf("line %d, %.60q, %w", number, strings.TrimSpace(line), err)
		}
		for _, cidr := range cidrs {
			if !seen[cidr] {
				seen[cidr] = true
				entries = append(entries, Entry{CIDR: cidr, Note: note})
			}
		}
		if len(entries) > model.MaxNetworks {
			return nil, fmt.Errorf("has more than %s networks", model.FormatAmount(model.MaxNetworks))
		}
	}
	if len(entries) == 0 && strings.TrimSpace(text) != "" {
		return nil, errors.New("has no address such as 203.0.113.7, and no network such as 203.0.113.0/24")
	}
	return entries, nil
}

// parseLine reads a run of networks, and takes the rest of the line as their note. A semicolon both
// separates networks and starts a comment.
func parseLine(line string, mayBeHeading bool) (cidrs []netip.Prefix, note string, _ error) {
	rest, comment := cutComment(strings.TrimSpace(line))
	if rangeLike.MatchString(rest) {
		return nil, "", errors.New("looks like a range, or a network with its length apart; write it as in 203.0.113.0/24")
	}
	leading, rest := cutLeadingColumns(rest)
	for len(cidrs) <= model.MaxNetworks {
		trimmed := strings.TrimLeft(rest, separators)
		word := trimmed
		if end := strings.IndexAny(trimmed, separators); end >= 0 {
			word = trimmed[:end]
		}
		cidr, err := model.ParseCIDR(word)
		if errors.Is(err, model.ErrInvalidCIDR) {
			break
		} else if err != nil {
			return nil, "", err
		}
		if netmasks.Contains(cidr.Addr()) {
			return nil, "", errors.New("has a netmask; write the length instead, as in 203.0.113.0/24")
		}
		cidrs = append(cidrs, cidr)
		rest = trimmed[len(word):]
	}

	note = strings.Trim(rest, separators)
	switch {
	case len(cidrs) == 0 && note != "":
		return nil, "", checkHeading(note, mayBeHeading)
	case addressColumn.MatchString(note):
		return nil, "", errNoAddress
	}
	return cidrs, asNote(strings.ReplaceAll(leading+" "+note, `"`, "") + " " + comment), nil
}

// checkHeading accepts a line without a network only if skipping it loses nothing.
func checkHeading(line string, mayBeHeading bool) error {
	switch column := unreadColumn.FindStringSubmatch("," + line); {
	case !mayBeHeading || anyAddress.MatchString(line) || hostLike.MatchString(line):
		return errNoAddress
	case column != nil:
		return fmt.Errorf("has the column %q, which would not be read; remove it, or use a config file", column[1])
	}
	return nil
}

// cutLeadingColumns cuts off the columns of a table's row that come before its address.
func cutLeadingColumns(line string) (leading, rest string) {
	column := addressColumn.FindStringIndex(line)
	if column == nil {
		return "", line
	}
	leading, rest = line[:column[0]], line[column[0]:]
	if anyAddress.MatchString(leading) || hostLike.MatchString(leading) { // It may be meant as an entry.
		return "", line
	}
	return strings.Trim(leading, separators), rest
}

func cutComment(line string) (content, comment string) {
	if strings.HasPrefix(line, ";") || strings.HasPrefix(line, "//") {
		return "", ""
	}
	content, comment, _ = strings.Cut(strings.Replace(line, " //", " #", 1), "#")
	return content, comment
}

// asNote makes any text a valid note.
func asNote(text string) string {
	const ellipsisBytes = len("…")
	return model.Shorten(strings.Join(strings.Fields(text), " "), model.MaxNetworkNoteLength-ellipsisBytes)
}
