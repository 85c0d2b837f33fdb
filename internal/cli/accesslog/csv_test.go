package accesslog_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/quotaline/quotaline/internal/cli/accesslog"
)

const cleanCSV = "time,subject,route,cost\n2026-03-25T12:00:00Z,acme,POST /links,1200\n2026-03-25T13:00:30Z,zoë,,\n"

var savedCSV = map[string]string{
	"Excel, US": "\ufeffTime,Subject,Route,Cost\r\n3/25/2026 12:00:00 PM,acme,POST /links,\"1,200\"\r\n3/25/2026 1:00:30 PM,zoë,,\r\n,,,\r\n",
	"Excel, German": "sep=;\r\nZugriffe;;;\r\n;;;\r\nTIME;SUBJECT;ROUTE;COST\r\n" +
		"25.03.2026 12:00;acme;POST /links;1 200\r\n25.03.2026 13:00:30,000;zoë;;\r\n",
	"Excel, Macintosh":  strings.ReplaceAll(cleanCSV, "\n", "\r"),
	"unformatted dates": "time\tsubject\troute\tcost\n46106.5\tacme\tPOST /links\t1200.00\n46106.54201388889\tzoë\t\t\n",
	"all quoted":        `"time","subject","route","cost"` + "\n" + `"25/03/26 12:00","acme","POST /links","1200"` + "\n" + `"25/03/26 13:00:30","zoë","",""`,
	"typed":             " Time (UTC) , API key , Route , Cost\n\n2026-03-25 12:00 , acme , \"POST /links\", 1200\n2026-03-25 13:00:30, zoë\n",
	"split and annotated": ",Notes,Date,Time,Customer,Method,Path,Cost\n" +
		"1,\"two\nlines\",25-Mar-26,12:00,acme,POST,/links,1200\n2,,25-Mar-26,1:00:30\u202fpm,zoë,,,\n",
	"nginx's names": "time_iso8601,request_time,subject,request,cost\n" +
		"2026-03-25T12:00:00+00:00,0.012,acme,POST /links HTTP/1.1,1200\n2026-03-25T13:00:30+00:00,0.3,zoë,,\n",
	"concatenated": strings.Replace(cleanCSV, "1200\n", "1200\n\ufefftime,subject,route,cost\n", 1),
}

func TestCSVAsSpreadsheetsSaveIt(t *testing.T) {
	want := []string{"2026-03-25T12:00:00Z acme POST /links costs 1200", "2026-03-25T13:00:30Z zoë"}
	assert.Equal(t, want, read(t, accesslog.Options{}, cleanCSV))
	for name, text := range savedCSV {
		t.Run(name, func(t *testing.T) { assert.Equal(t, want, read(t, accesslog.Options{}, text)) })
	}
	unicodeText, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(cleanCSV, ",", "\t"))
	require.NoError(t, err)
	assert.Equal(t, want, read(t, accesslog.Options{}, unicodeText))
}

func TestTheSubjectColumn(t *testing.T) {
	const text = "ts,user,Client IP,Tenant Name,Account\n1773144000,Ada,192.0.2.1,acme,ACME\n"
	for field, want := range map[string]string{"": "192.0.2.1", "address": "192.0.2.1", "USER": "Ada", "account": "acme", "tenant_name": "acme"} {
		assert.Equal(t, []string{"2026-03-10T12:00:00Z " + want}, read(t, accesslog.Options{Subject: field}, text))
	}
}

func TestTimeFormats(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	for order, texts := range map[accesslog.DateOrder][]string{
		"": {
			"2026-03-10T13:00:00", "2026-03-10t12:00:00z", "2026-03-10 12:00:00+00", "2026-03-10 12:00:00 UTC", "2026-03-10 12:00:00 +0000 UTC",
			"2026-03-10 14:00 GMT+02:00", "2026/3/10 13:00", "10.3.26 13:00", "Mar 10, 2026, 1:00 PM", "Tue, 10 Mar 2026 12:00:00 GMT",
			"1773144000", "1773144000000", "1773144000000000", "1773144000000000000", "1773144000,0", "1.773144000e9", "46091,5416666667",
		},
		accesslog.DayFirst:   {"10/03/2026 13:00", "10-3-26 13:00"},
		accesslog.MonthFirst: {"3/10/2026 13:00"},
	} {
		for _, text := range texts {
			entries := read(t, accesslog.Options{Zone: berlin, DateOrder: order}, fmt.Sprintf("time,subject\n%q,a", text))
			assert.Equal(t, []string{"2026-03-10T12:00:00Z a"}, entries, text)
		}
	}
	for heading, clock := range map[string]string{"Time (UTC)": "12:00", "time (gmt+02:00) ": "14:00", "Time (local)": "13:00"} {
		entries := read(t, accesslog.Options{Zone: berlin}, heading+",subject\n2026-03-10 "+clock+",a")
		assert.Equal(t, []string{"2026-03-10T12:00:00Z a"}, entries, heading)
	}
	assert.Equal(t, []string{"2026-03-31T00:00:00Z a", "2026-04-01T00:00:00Z a"},
		read(t, accesslog.Options{}, "date,subject\n31/03/2026,a\n01/04/2026,a"), "the first date determines the order")
	assert.Equal(t, []string{"2026-03-10T12:00:00.123Z a"}, read(t, accesslog.Options{}, "time,subject\n1773144000.123,a"))
}

func TestBadRowsNameTheirLineAndField(t *testing.T) {
	for row, want := range map[string]string{
		"12,a,/,1":               `the time "12" is not a valid time`,
		"NaN,a,/,1":              `the time "NaN" is not a valid time`,
		",a,/,1":                 "has no time",
		"1773144000,,/,1":        `has no value for "subject"`,
		"1773144000,1.23457E+11": `the subject "1.23457E+11" has lost digits`,
		"1773144000,a,x,1":       `the route "x" needs a path`,
		"1773144000,a,/,-1":      `the cost "-1" must be a whole number`,
		"1773144000,a,/,1.5":     `the cost "1.5" must be a whole number`,
		"1773144000,a,/,1,20":    "has 5 cells, but the header has 4",
		`1773144000,a"b,/,1`:     "is not valid CSV",
	} {
		entries, skips, err := readAll(accesslog.Options{}, cleanCSV+"\n"+row+"\n1773144000,b\n")
		require.NoError(t, err, row)
		assert.Len(t, entries, 3, row)
		require.Len(t, skips.First, 1, row)
		assert.Contains(t, skips.First[0].String(), "log1, line 5: "+want)
	}
}
