package limiter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/quotaline/quotaline/limiter/internal/kernel"
)

const (
	// BalanceRule names the balance among a decision's rules, and in a [Checkpoint].
	BalanceRule = "account:balance"
	// MaxGranted is the largest sum of an account's credits.
	MaxGranted = 1 << 47

	balanceSuffix = "%balance"
)

// ErrBalanceNotSet says that the store has lost a balance. Call [Limiter.SetBalances], and try again.
var ErrBalanceNotSet = errors.New("the account's balance is not in the store")

var balanceRule = compiledRule{
	Rule:        Rule{Name: BalanceRule, Per: PerAccount, Counts: UnitSpend, OnFailure: FailClosed, Consistency: Exact},
	counter:     kernel.Counter{ID: hashIdentity([]byte(BalanceRule)), Kind: kernel.Balance, Window: 1},
	meterFigure: figureDrawn,
}

// Balance is an account's prepaid money, in millionths of the currency.
type Balance struct {
	Account string
	// Granted is the sum of the account's credits. A correction may lower it, so Version, which
	// starts at 1 and rises with each credit, tells which of two sums is the later.
	Granted, Version int64
	// Charged and Refunded are as in a [Checkpoint].
	Charged, Refunded int64
}

// Spent returns what checks have drawn, as settled.
func (b *Balance) Spent() int64 { return b.Charged - b.Refunded }

// Prepaid returns a copy of a plan with prices, under which each check draws its spend from its
// account's balance, in the same atomic step as its rules.
//
// A check that the balance cannot cover is refused, and so is any check once nothing is left, and any
// while the store fails. The balance belongs to the account, and never resets. The error is a [*FieldError].
func (p *Plan) Prepaid() (*Plan, error) {
	switch {
	case !p.isPriced():
		return nil, fieldError("prepaid", `needs "prices", which say what each check draws from the balance`)
	case len(p.rules) == maxRules:
		return nil, fieldError("rules", fmt.Sprintf("at most %d rules are allowed beside a balance", maxRules-1))
	}
	plan := *p
	plan.prepaid = true
	return &plan, nil
}

// SetBalances tells the store of credits, which the caller keeps durably, together with the totals of the
// latest checkpoint of [BalanceRule]. Only this creates a balance, so an account whose balance the
// store has lost is refused until it is called again. A redisstore counts a restart or a failover as a loss.
//
// It never lowers Charged or Refunded, and ignores the Granted of an earlier Version. So it is safe to repeat,
// and to call from several processes. After an error it continues with the rest, and returns the first error.
func (l *Limiter) SetBalances(ctx context.Context, balances []Balance) error {
	ops := make([]*kernel.Op, len(balances))
	for i, b := range balances {
		if b.Account == "" || b.Version < 1 || max(b.Granted, -b.Granted) > MaxGranted || b.Refunded < 0 || b.Charged < b.Refunded {
			return fieldError("balance", "needs an account, a version from 1, a sum of credits within 2^47, and no more refunded than charged")
		}
		ops[i] = b.mergeOp()
	}
	return cmp.Or(l.applyInChunks(ctx, ops)...)
}

// ReadBalances returns each account's balance, without its Version, or nil if the store has none for it.
// It also returns an error or nil for each, because one shard may fail alone.
func (l *Limiter) ReadBalances(ctx context.Context, accounts []string) ([]*Balance, []error) {
	ops := make([]*kernel.Op, len(accounts))
	for i, account := range accounts {
		ops[i] = balanceOp(kernel.Peek, account)
	}
	balances, errs := make([]*Balance, len(accounts)), l.applyInChunks(ctx, ops)
	for i, op := range ops {
		if errs[i] == nil {
			balances[i] = balanceOf(accounts[i], op.States[0])
		}
	}
	return balances, errs
}

func balanceOf(account string, state kernel.State) *Balance {
	if !state.IsSet() {
		return nil
	}
	return &Balance{Account: account, Granted: state.Granted(), Charged: state.Charged(), Refunded: state.Refunded()}
}

func (l *Limiter) applyInChunks(ctx context.Context, ops []*kernel.Op) (errs []error) {
	for chunk := range slices.Chunk(ops, kernel.MaxBackgroundOps) {
		errs = append(errs, l.applyAll(ctx, chunk)...)
	}
	return errs
}

func balanceOp(verb kernel.Verb, account string) *kernel.Op {
	subject := Subject{Account: account}
	name := append(subject.appendRecordName(nil, nil, byAccount), balanceSuffix...)
	return &kernel.Op{Verb: verb, Records: [][]byte{name}, Counters: []kernel.Counter{balanceRule.counter}}
}

func (b *Balance) mergeOp() *kernel.Op {
	op := balanceOp(kernel.Merge, b.Account)
	op.Counters[0].Amount = b.Version
	op.Inputs = []kernel.State{kernel.BalanceState(b.Granted, b.Spent(), b.Refunded)}
	return op
}

// addBalance must follow every rule, so that the balance is the shared operation's last counter.
func (e *evaluation) addBalance(spend int64) {
	e.rules = append(e.rules, matchedRule{compiledRule: &balanceRule, amount: spend})
	e.standings = append(e.standings, Standing{Rule: &balanceRule.Rule})
}

func (e *evaluation) balanceState() kernel.State {
	return e.shared.States[len(e.shared.States)-1]
}

// readBalance fills in a balance's standing, whose limit is what has been granted.
func (s *Standing) readBalance(counter *kernel.Counter, state kernel.State, charged bool) {
	if charged {
		state = counter.Charge(state)
	}
	s.Limit, s.Used, s.Remaining = max(state.Granted(), 0), state.Used, max(state.Granted()-state.Used, 0)
}

// checkpointBalance reports every state that it sees, even a refusal's, because the process that
// used up a balance may have died before it saved that.
func (l *Limiter) checkpointBalance(account string, state kernel.State, now int64, runsOut bool) {
	if state.Charged() > 0 {
		quota := Quota{Account: account, Rule: BalanceRule, Per: PerAccount, End: time.UnixMilli(kernel.Never)}
		l.onCheckpoint(Checkpoint{
			Quota: quota, Charged: state.Charged(), Refunded: state.Refunded(), Limit: state.Granted(), At: time.UnixMilli(now), RunsOut: runsOut,
		})
	}
}
