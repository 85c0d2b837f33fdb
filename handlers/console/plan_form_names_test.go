package console

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/model"
)

func TestRuleNames(t *testing.T) {
	longest := "window=31622399999ms&counts=" + strings.Repeat("u", 64)
	for _, test := range []struct{ rules, want string }{
		{"window=minute&counts=cost", "per-minute"},
		{"window=300s&counts=requests", "per-5-minutes"},
		{"window=1d", "per-24-hours"},
		{"window=1h&counts=unit&unit=Input_Tokens", "input-tokens-per-hour"},
		{"window=month&counts=tokens window=daily&counts=spend window=month", "monthly-tokens daily-spend monthly"},
		{"window=minute&counts=tokens&algorithm=concurrency", "concurrent"},
		{"window=soon&counts=unit&unit=<b>", "rate"},
		{"window=1m&per=key window=1m&per=ip window=1m&per=key window=1m&per=ip", "per-minute per-minute-per-ip per-minute-2 per-minute-per-ip-2"},
		{"window=1m window=1h&name=Per-Minute", "per-minute-2 Per-Minute"},
		{"window=1h&former_name=per-minute&name=+ window=1m", "per-minute per-minute-2"},
		{longest + " " + longest + "&per=account", "uuuuuuuuuuuuuuuuuuuu-per-31622399999-milliseconds uuuuuuuuuuuuuuuuuuuu-per-31622399999-milliseconds-per-account"},
	} {
		form := parsePlanForm(url.Values{}, model.DefaultCurrency)
		for query := range strings.FieldsSeq(test.rules) {
			rule, err := url.ParseQuery(query)
			require.NoError(t, err)
			form.lists["rules"] = append(form.lists["rules"], rule)
		}
		assert.Equal(t, strings.Fields(test.want), form.ruleNames(), test.rules)
	}
}
