package release_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quotaline/quotaline/internal/testing/e2e/harness"
)

func TestTheCommandLineIsCompatible(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		released, current := helpOf(t, r.binary(t)), helpOf(t, harness.Binary())
		for command, help := range released {
			require.Contains(t, current, command, "the subcommand was removed")
			assertCompatible(t, r, commandBreaks(command, help, current[command]))
		}
	})
}

// These match the parts of kong's help.
var (
	commandLine = regexp.MustCompile(`(?m)^  ([a-z][a-z-]*) `)
	flagLine    = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[a-z][a-z0-9-]*)(=\S+)?(.*)$`)
	variable    = regexp.MustCompile(`\$QUOTALINE_\w+`)
	placeholder = regexp.MustCompile(`^=[A-Z]`)
)

// helpOf returns the help of each subcommand.
func helpOf(t *testing.T, binary string) map[string]string {
	t.Helper()
	help := func(args ...string) string {
		// A wide terminal keeps each flag on one line.
		return harness.Quotaline(append(args, "--help")...).WithProgram(binary).Env("COLUMNS=10000").Output(t)
	}
	commands := map[string]string{}
	for _, match := range commandLine.FindAllStringSubmatch(help(), -1) {
		commands[match[1]] = help(match[1])
	}
	require.Contains(t, commands, "serve")
	return commands
}

func commandBreaks(command, released, current string) []string {
	breaks := acceptedInputs(command, released).changesIn(acceptedInputs(command, current))
	wasRequired := requiredInputs(released)
	for _, name := range requiredInputs(current) {
		if !slices.Contains(wasRequired, name) {
			breaks = append(breaks, command+" "+name+": newly required")
		}
	}
	return breaks
}

// acceptedInputs returns a command's arguments and flags, with their defaults, choices and
// variables.
func acceptedInputs(command, help string) snapshot {
	accepted := snapshot{}
	for _, word := range usageOf(help) {
		accepted[command+" "+strings.Trim(word, "[]")] = ""
	}
	for _, match := range flagLine.FindAllStringSubmatch(help, -1) {
		short, flag, value, description := match[1], command+" "+match[2], match[3], match[4]
		aliases := append(variable.FindAllString(description, -1), strings.Fields(short)...)
		switch {
		case value == "":
			accepted[flag] = "no value"
		case strings.Contains(value, "|"):
			accepted[flag] = "no default"
			aliases = append(aliases, strings.Split(value[1:], "|")...)
		case strings.HasSuffix(value, ",..."):
			accepted[flag] = "a list"
		case placeholder.MatchString(value):
			accepted[flag] = "no default"
		default:
			accepted[flag] = "default " + strings.Trim(value, `="`)
		}
		for _, alias := range aliases {
			accepted[flag+" "+alias] = ""
		}
	}
	return accepted
}

func requiredInputs(help string) []string {
	return slices.DeleteFunc(usageOf(help), func(word string) bool { return strings.HasPrefix(word, "[") })
}

// usageOf returns the required flags and the arguments of a usage line, with optional
// ones in brackets. Arguments are numbered, since their names do not matter.
func usageOf(help string) (words []string) {
	usage, _, _ := strings.Cut(help, "\n")
	arguments := 0
	for word := range strings.FieldsSeq(usage) {
		switch {
		case strings.HasPrefix(word, "--"):
			flag, _, _ := strings.Cut(word, "=")
			words = append(words, flag)
		case strings.HasPrefix(word, "<"):
			arguments++
			words = append(words, fmt.Sprintf("argument %d", arguments))
		case strings.HasPrefix(word, "[<"):
			arguments++
			words = append(words, fmt.Sprintf("[argument %d]", arguments))
		case strings.HasPrefix(word, "..."):
			words = append(words, "[more arguments]")
		}
	}
	return words
}

func TestABreakOfTheCommandLineIsDetected(t *testing.T) {
	t.Parallel()
	released := helpOf(t, firstRelease.binary(t))
	for _, change := range []struct{ name, command, from, to, want string }{
		{"a renamed flag", "serve", "--usage-days", "--history-days", "serve --usage-days: removed"},
		{"another default", "serve", "=250ms", "=100ms", `--redis-timeout: changed from "default 250ms"`},
		{"a switch that takes a value", "serve", "--demo ", "--demo=NAME ", "serve --demo: changed"},
		{"a dropped variable", "apply", ", $QUOTALINE_ADMIN_TOKEN", "", "apply --token $QUOTALINE_ADMIN_TOKEN: removed"},
		{"a dropped choice", "simulate", "dmy|mdy", "dmy|ymd", "simulate --date-order mdy: removed"},
		{"a dropped argument", "backup", "backup <file>", "backup", "backup argument 1: removed"},
		{"a newly required flag", "ready", "ready [flags]", "ready --url=URL [flags]", "ready --url: newly required"},
		{"a newly required argument", "simulate", "[<log> ...] [flags]", "<log> ... [flags]", "simulate argument 1: newly required"},
		{"a new flag", "serve", "      --demo ", "      --quiet  Say less.\n      --demo ", ""},
		{"a flag made optional", "export", "export --token=TOKEN", "export", ""},
		{"other wording", "backup", "<file>", "<path>", ""},
	} {
		t.Run(change.name, func(t *testing.T) {
			help := released[change.command]
			assertDetected(t, change.want, commandBreaks(change.command, help, replace(t, help, change.from, change.to)))
		})
	}
}
