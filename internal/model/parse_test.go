package model_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/describe"
	"github.com/quotaline/quotaline/internal/model"
	"github.com/quotaline/quotaline/limiter"
)

func TestAmountsAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]int64{
		" 100 ": 100, "0": 0, "010": 10, "10,000": 1e4, "10 000": 1e4, "10\u202f000": 1e4, "10_000": 1e4, "10'000": 1e4,
		"1.000.000": 1e6, "1,00,000": 1e5, "1E6": 1e6, "2.5e3": 2500, "5.0": 5, "1,000,000,000,000": 1e12,
	} {
		got, err := model.ParseAmount(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "-1", "1.5", "1,5", "10,00", "10.000", "0x10", "ten", "1e13", "1e99", "1000000000001"} {
		_, err := model.ParseAmount(text)
		assert.Error(t, err, text)
	}
}

func TestWindowsAsPeopleTypeThem(t *testing.T) {
	for window, want := range map[model.Window]string{
		"1s": "a second", "minute": "a minute", "per Minute": "a minute", "60 secs": "a minute", "1 hour": "an hour",
		"1h30m": "every 90 minutes", "1.5 hours": "every 90 minutes", "250ms": "every 250 milliseconds",
		"1d": "every 24 hours", "week": "every 7 days", "Day": "a day", "monthly": "a month", "1 month": "a month",
	} {
		_, _, err := window.Parse()
		require.NoError(t, err, window)
		assert.Equal(t, want, describe.Window(window), window)
	}
	for _, window := range []model.Window{"", "60", "1M", "-1s", "2 months", "0.5ms", "367d", "1 fortnight", "999999999999w"} {
		_, _, err := window.Parse()
		assert.Error(t, err, window)
	}
}

func TestDateTimesAsPeopleTypeThem(t *testing.T) {
	berlin, err := model.LoadZone(" europe/berlin ")
	require.NoError(t, err)
	for input, want := range map[model.DateTime]model.DateTime{
		"2026-01-31": "2026-01-30T23:00:00Z", "2026/1/31": "2026-01-30T23:00:00Z", "31.01.2026": "2026-01-30T23:00:00Z",
		"31 Jan 2026": "2026-01-30T23:00:00Z", "August 1, 2026": "2026-07-31T22:00:00Z", "2026-01-31T14:30": "2026-01-31T13:30:00Z",
		"2026-01-31 14:30:05 UTC": "2026-01-31T14:30:05Z", "2026-01-31t14:30:05.25-05:00": "2026-01-31T19:30:05Z",
	} {
		got, err := input.In(berlin)
		require.NoError(t, err, input)
		assert.Equal(t, want, model.DateTimeOf(got), input)
	}
	for _, input := range []model.DateTime{"01/02/2026", "2026-02-30", "tomorrow", "0001-01-01"} {
		_, err := input.In(berlin)
		assert.Error(t, err, input)
	}
}

func TestADateBeginsWithItsDayUnlessItHasAnOffset(t *testing.T) {
	for _, c := range []struct {
		zone        string
		input, want model.DateTime
	}{
		{"America/Santiago", "2026-09-06", "2026-09-06T04:00:00Z"}, // The clocks skip midnight.
		{"America/Havana", "2026-11-01", "2026-11-01T04:00:00Z"},   // Midnight comes twice.
		{"Asia/Tokyo", "2026-01-31", "2026-01-30T15:00:00Z"},
		{"Asia/Tokyo", "2026-01-31Z", "2026-01-31T00:00:00Z"},
		{"Asia/Tokyo", "2026-01-31 UTC", "2026-01-31T00:00:00Z"},
		{"Asia/Tokyo", "2026-01-31+0100", "2026-01-30T23:00:00Z"},
	} {
		zone, err := model.LoadZone(c.zone)
		require.NoError(t, err)
		got, err := c.input.In(zone)
		require.NoError(t, err)
		assert.Equal(t, c.want, model.DateTimeOf(got), "%s in %s", c.input, c.zone)
	}
}

func TestZonesThatDependOnTheMachineAreRejected(t *testing.T) {
	for _, name := range []string{"", "Local", "localtime", "../etc/passwd", "Berlin"} {
		_, err := model.LoadZone(name)
		assert.Error(t, err, name)
	}
}

func TestAnAnchorOnADayWithoutMidnight(t *testing.T) {
	plans := map[string]model.PlanVersion{"p": {Plan: model.Plan{Name: "p"}}}
	account, err := model.Account{Name: "a", Plan: "p"}.WithChange(model.AccountChange{
		TimeZone: model.Present("America/Santiago"), BillingAnchor: model.Present[model.DateTime]("2026-09-06"),
	}, plans, model.DefaultCurrency, nil, time.Time{})
	require.NoError(t, err)

	start, _ := account.Calendar().Bounds(limiter.Month, time.Date(2026, time.October, 20, 0, 0, 0, 0, time.UTC))
	assert.Equal(t, "2026-10-06T00:00:00-03:00", start.Format(time.RFC3339))
}

func TestTextThatCannotBeExportedIsRejected(t *testing.T) {
	for _, text := range []string{"a\x00b", "a\uffffb", "a\xffb"} {
		assert.Error(t, model.CleanText(&text, 10), "%q", text)
	}
}
