// Package benchdata builds the large installation on which pages and upgrades are timed.
package benchdata

import (
	"flag"
	"fmt"

	"github.com/quotaline/quotaline/internal/model"
)

const (
	keysPerAccount = 5
	largeKeys      = 25 // the keys of the account "large", whose pages are timed
)

// Size is the size of an installation.
type Size struct {
	Accounts, Days int
}

// SizeFlags defines the flags that set a size. The defaults give 100,000 keys.
func SizeFlags() *Size {
	var s Size
	flag.IntVar(&s.Accounts, "accounts", 20_000, "how many accounts there are, with five keys each")
	flag.IntVar(&s.Days, "days", 41, "how many days of usage each key has")
	return &s
}

// Keys returns the number of keys.
func (s Size) Keys() int { return s.Accounts*keysPerAccount + largeKeys }

// AccountName returns the name of the n-th account.
func AccountName(n int) string { return fmt.Sprint("account-", n) }

// Secret returns the secret of an account's n-th key.
func Secret(account string, n int) string { return fmt.Sprintf("the-secret-of-%s-%d", account, n) }

// IsPrepaid reports whether [Size.Config] puts the n-th account on the prepaid plan. It does so for one in ten.
func IsPrepaid(n int) bool { return n%10 == 2 }

func quotaPlanOf(n int) string { return []string{"basic", "daily"}[n%2] }

// zoneOf puts one account in five outside UTC.
func zoneOf(n int) string {
	if n%5 != 0 {
		return "UTC"
	}
	return []string{"Asia/Tokyo", "America/New_York", "Asia/Kathmandu"}[n%3]
}

const quotaPlans = `
plans:
  - name: basic
    rules: [{name: minute, limit: 1000000, window: 1m}, {name: monthly, limit: 100000000, window: month}]
  - name: daily
    listed: true
    rules: [{name: minute, limit: 1000000, window: 1m}, {name: daily, limit: 10000000, window: day}]
`

const prepaidPlan = `
  - name: prepaid
    prepaid: true
    prices: [{each: $0.000001}]
    rules: [{name: minute, limit: 1000000, window: 1m}]
`

// FirstReleaseConfig returns the config file of the first release's `make bench-pages`. Apply it to an empty database.
func (s Size) FirstReleaseConfig() []byte {
	text := appendAccount([]byte(quotaPlans+"accounts:\n"), "large", "plan: basic", largeKeys)
	for n := range s.Accounts {
		text = appendAccount(text, AccountName(n), "plan: "+quotaPlanOf(n), keysPerAccount)
	}
	return text
}

// Config is like [Size.FirstReleaseConfig], with time zones, emails, prepaid accounts and blocked networks.
func (s Size) Config() []byte {
	fields := func(account, plan, zone string) string {
		return fmt.Sprintf("plan: %[2]s, time_zone: %[3]s, emails: [owner@%[1]s.example, billing@%[1]s.example]", account, plan, zone)
	}
	text := appendAccount([]byte(quotaPlans+prepaidPlan+"accounts:\n"), "large", fields("large", "basic", "Asia/Kathmandu"), largeKeys)
	for n := range s.Accounts {
		name, plan := AccountName(n), quotaPlanOf(n)
		if IsPrepaid(n) {
			plan = "prepaid, low_balance: $10"
		}
		text = appendAccount(text, name, fields(name, plan, zoneOf(n)), keysPerAccount)
	}
	text = append(text, "networks:\n"...)
	for n := range model.MaxNetworks {
		text = fmt.Appendf(text, "  - {cidr: 10.%d.%d.%d, action: block, note: A public list}\n", n>>16, n>>8&255, n&255)
	}
	return text
}

func appendAccount(text []byte, name, fields string, keys int) []byte {
	text = fmt.Appendf(text, "  - {name: %s, %s, keys: [", name, fields)
	for n := range keys {
		text = fmt.Appendf(text, "{name: key-%d, secret: %s}, ", n, Secret(name, n))
	}
	return append(text, "]}\n"...)
}
