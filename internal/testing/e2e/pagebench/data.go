package main

import (
	"context"
	"flag"
	"fmt"

	"github.com/quotaline/quotaline/internal/model"
)

const (
	keysPerAccount = 5
	largeKeys      = 25 // the keys of the account "large", whose pages are timed
)

var (
	accounts = flag.Int("accounts", 20_000, "how many accounts there are, with five keys each")
	days     = flag.Int("days", 41, "how many days of usage each key has")
)

func secretOf(account string, key int) string {
	return fmt.Sprintf("the-secret-of-%s-%d", account, key)
}

func accountName(n int) string {
	return fmt.Sprint("account-", n)
}

// planOf puts one account in ten on the prepaid plan.
func planOf(n int) string {
	if n%10 == 2 {
		return "prepaid"
	}
	return []string{"basic", "daily"}[n%2]
}

// zoneOf puts one account in five outside UTC.
func zoneOf(n int) string {
	if n%5 != 0 {
		return "UTC"
	}
	return []string{"Asia/Tokyo", "America/New_York", "Asia/Kathmandu"}[n%3]
}

func config() []byte {
	text := []byte(`
plans:
  - name: basic
    rules: [{name: minute, limit: 1000000, window: 1m}, {name: monthly, limit: 100000000, window: month}]
  - name: daily
    listed: true
    rules: [{name: minute, limit: 1000000, window: 1m}, {name: daily, limit: 10000000, window: day}]
  - name: prepaid
    prepaid: true
    prices: [{each: $0.000001}]
    rules: [{name: minute, limit: 1000000, window: 1m}]
accounts:
`)
	add := func(name, plan, zone string, keys int) {
		text = fmt.Appendf(text, "  - name: %s\n    plan: %s\n    time_zone: %s\n", name, plan, zone)
		if plan == "prepaid" {
			text = append(text, "    low_balance: $10\n"...)
		}
		text = append(text, "    keys:\n"...)
		for key := range keys {
			text = fmt.Appendf(text, "      - {name: key-%d, secret: %s}\n", key, secretOf(name, key))
		}
	}
	add("large", "basic", "Asia/Kathmandu", largeKeys)
	for n := range *accounts {
		add(accountName(n), planOf(n), zoneOf(n), keysPerAccount)
	}
	text = append(text, "networks:\n"...)
	for n := range model.MaxNetworks {
		text = fmt.Appendf(text, "  - {cidr: 10.%d.%d.%d, action: block, note: A public list}\n", n>>16, n>>8&255, n&255)
	}
	return text
}

// addCredits gives each prepaid account from $1 to $100, so that about one in ten has a low balance.
func addCredits(ctx context.Context, c *client) error {
	for n := range *accounts {
		if planOf(n) != "prepaid" {
			continue
		}
		credit := fmt.Sprintf(`{"id": "first", "amount": "$%d"}`, 1+n/10%100)
		if _, err := c.fetch(ctx, "POST", c.baseURL+"/api/v1/accounts/"+accountName(n)+"/credits", credit); err != nil {
			return err
		}
	}
	return nil
}
