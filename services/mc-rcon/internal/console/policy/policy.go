// Package policy decides which role a Minecraft command needs, before run_command sends it.
//
// The policy is an allow-list: a command that it does not know, or cannot parse exactly as the
// game would, needs admin. The package also holds the service's one command parser (Unwrap and
// Chain), which the packages game and edit use.
package policy

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/waygate/waygate/proto"
)

// Verdict is the role that a command needs.
type Verdict struct {
	Role proto.Role
	// Reason is a clause for a refusal, such as `"op" is not allowed to other roles`.
	Reason string
}

// Lists are the operator's own rules, from MC_READ_COMMANDS, MC_WRITE_COMMANDS and MC_ADMIN_COMMANDS.
// Each entry is the first words of a command, and takes precedence over the built-in rules.
type Lists struct {
	Read, Write, Admin []string
}

// Policy judges commands. It is safe for concurrent use.
type Policy struct {
	entries []entry
}

// entry is one line of the operator's lists, in lower case.
type entry struct {
	words []string
	role  proto.Role
}

// New returns the built-in policy, extended by lists.
func New(lists Lists) *Policy {
	p := &Policy{}
	p.add(proto.Admin, lists.Admin) // Admin is added first, so that it wins a tie.
	p.add(proto.Write, lists.Write)
	p.add(proto.Read, lists.Read)
	slices.SortStableFunc(p.entries, func(a, b entry) int { return len(b.words) - len(a.words) })
	return p
}

func (p *Policy) add(role proto.Role, commands []string) {
	for _, command := range commands {
		if words := foldedWords(strings.TrimPrefix(strings.TrimSpace(command), "/")); len(words) > 0 {
			p.entries = append(p.entries, entry{words, role})
		}
	}
}

// Judge returns the role that a command needs. The command must be exactly the text that will
// be sent.
func (p *Policy) Judge(command string) Verdict {
	if strings.ContainsFunc(command, unicode.IsControl) {
		return needsAdmin("it holds a control character, which could forge a line in the log")
	}
	return p.judge(strings.TrimPrefix(command, "/"))
}

// judge is Judge for a command without a slash, at any depth of execute.
func (p *Policy) judge(command string) Verdict {
	name, rest, _ := strings.Cut(command, " ")
	name = canonical(name)
	listed, isListed := p.listed(command)
	// The operator's lists can raise a wrapper's role, but never hide what it runs.
	if w, isWrapper := parseWrapper(command); isWrapper && isListed {
		return higher(p.judgeWrapper(w), listed)
	} else if isWrapper {
		return p.judgeWrapper(w)
	}
	if canonical(strings.ToLower(name)) == "function" && strings.Contains(rest, " ") {
		return needsAdmin("a macro function can run its arguments as commands")
	}
	rule, known := findRule(name, rest)
	verdict := rule.verdict(name)
	switch {
	case isListed:
		verdict = listed
	case !known && hasRule(name):
		return needsAdmin("this form of %q is not allowed to other roles", name)
	case !known:
		return needsAdmin("%q is not allowed to other roles", shorten(name))
	}
	return higher(verdict, rule.inspect(rest))
}

// listed returns the verdict of the operator's longest entry that matches a command.
func (p *Policy) listed(command string) (Verdict, bool) {
	words := foldedWords(command)
	for _, e := range p.entries {
		if len(words) >= len(e.words) && slices.Equal(words[:len(e.words)], e.words) {
			return Verdict{e.role, fmt.Sprintf("the operator listed %q under %s", strings.Join(e.words, " "), e.role)}, true
		}
	}
	return Verdict{}, false
}

// foldedWords splits a command into lower-case words, because plugins ignore case and spacing.
func foldedWords(command string) []string {
	words := strings.Fields(strings.ToLower(command))
	if len(words) > 0 {
		words[0] = canonical(words[0])
	}
	return words
}

var aliases = map[string]string{"tp": "teleport", "xp": "experience", "tell": "msg", "w": "msg"}

// canonical returns a command's main name, without "minecraft:" and with an alias resolved.
func canonical(name string) string {
	name = strings.TrimPrefix(name, "minecraft:")
	if main, ok := aliases[name]; ok {
		return main
	}
	return name
}

var readOnly = Verdict{proto.Read, "it only looks"}

func needsAdmin(format string, args ...any) Verdict {
	return Verdict{proto.Admin, fmt.Sprintf(format, args...)}
}

// higher returns the verdict with the higher role, or a if they are equal.
func higher(a, b Verdict) Verdict {
	if a.Role.Allows(b.Role) {
		return a
	}
	return b
}

func shorten(text string) string { return fmt.Sprintf("%.40s", text) }
