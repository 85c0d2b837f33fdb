package model

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/quotaline/quotaline/limiter"
)

const maxCreditIDLength = 256

// LowBalanceDivisor makes a balance low below a fifth of its latest credit, unless its account sets a threshold.
const LowBalanceDivisor = 5

// Credit is an entry of an account's balance. Entries are never changed or removed.
type Credit struct {
	ID        string    `json:"id"`
	Amount    int64     `json:"amount" doc:"In millionths of the currency; negative for a correction"`
	Note      string    `json:"note,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	CreatedBy string    `json:"created_by"`
}

// CreditInput adds a credit.
type CreditInput struct {
	ID     string     `json:"id" doc:"Identifies the credit within its account, such as a payment's id. It is credited once, however often it is sent."`
	Amount AmountText `json:"amount" doc:"Negative for a correction"`
	Note   string     `json:"note,omitempty" doc:"Shown to the customer"`
}

// Resolve validates the input, and returns the credit without its time and author. The error is [Problems].
func (in CreditInput) Resolve(currency Currency) (Credit, error) {
	var problems Problems
	problems.Add("id", CleanText(&in.ID, maxCreditIDLength))
	if in.ID == "" {
		problems.Add("id", errors.New("is required, so that a repeat adds nothing; use the payment's id"))
	}
	problems.Add("note", CleanText(&in.Note, 200))
	amount, err := currency.ParseSigned(in.Amount)
	if err == nil && amount == 0 {
		err = errors.New("cannot be 0")
	}
	problems.Add("amount", cmp.Or(err, CheckGranted(amount, currency)))
	return Credit{ID: in.ID, Amount: amount, Note: in.Note}, problems.Err()
}

// CheckGranted returns an error for a sum of credits that a balance cannot hold.
func CheckGranted(granted int64, currency Currency) error {
	if granted > limiter.MaxGranted || granted < -limiter.MaxGranted {
		return fmt.Errorf("would take the account's credits past %s in all, which is the most that a balance holds", currency.Format(limiter.MaxGranted))
	}
	return nil
}

// Balance is an account's prepaid money, in millionths of the currency.
type Balance struct {
	Granted  int64    `json:"granted" doc:"The sum of all credits, in millionths of the currency"`
	Spent    int64    `json:"spent" doc:"What checks have drawn, as settled"`
	Balance  int64    `json:"balance" doc:"What is left. Only a settlement or a correction takes it below zero."`
	Low      int64    `json:"low_balance" doc:"The balance is low below this: the account's low_balance, or a fifth of its latest credit"`
	Currency Currency `json:"currency"`
	Degraded bool     `json:"degraded,omitempty" doc:"True if Redis could not supply the balance, so that spent is from the latest checkpoint"`
	// Credits counts the entries.
	Credits int64 `json:"-"`
	// LatestCredit is the amount of the latest entry that is not a correction.
	LatestCredit int64 `json:"-"`
}

// IsUsedUp reports whether nothing is left, as is so before the first credit.
func (b *Balance) IsUsedUp() bool {
	return b.Balance <= 0
}

// IsLow reports whether the balance is below its threshold, which may be 0.
func (b *Balance) IsLow() bool {
	return b.Balance < b.Low
}

// StoredBalance is what Postgres has of an account's balance.
type StoredBalance struct {
	AccountID int64
	Granted   int64
	// Credits counts the entries, and Sent is how many of them are known to have reached Redis.
	Credits, Sent int64
	// LatestCredit is the amount of the latest entry that is not a correction.
	LatestCredit int64
	// Charged and Refunded are from the latest checkpoint.
	Charged, Refunded int64
}

// WithLive returns the account's balance from the limiter's live figures or, if live is nil, from the stored ones.
func (s *StoredBalance) WithLive(live *limiter.Balance, account *Account, currency Currency) Balance {
	b := Balance{
		Granted: s.Granted, Spent: s.Charged - s.Refunded, Low: s.LatestCredit / LowBalanceDivisor, Currency: currency,
		Credits: s.Credits, LatestCredit: s.LatestCredit,
	}
	if live != nil {
		b.Granted, b.Spent = live.Granted, live.Spent()
	}
	if account.LowBalance != nil {
		b.Low = *account.LowBalance
	}
	b.Balance = b.Granted - b.Spent
	b.Degraded = live == nil && s.Credits > 0
	return b
}
