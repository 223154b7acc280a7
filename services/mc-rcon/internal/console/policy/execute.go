package policy

import "strings"

// A clauseRule describes one of execute's sub-commands.
type clauseRule struct {
	pattern string // The function match describes the syntax.
	// like is the command with the same effect, if there is one. A trailing space
	// stands for the clause's last argument.
	like string
}

// clauseRules is the grammar of execute. The first rule that matches applies, so a fixed word
// is listed before an argument in the same place, as the game tries them.
var clauseRules = []clauseRule{
	{pattern: "as|at <entity>"},
	{pattern: "align|anchored|in|on <word>"},
	{pattern: "positioned|rotated as <entity>"},
	{pattern: "positioned over <word>"},
	{pattern: "facing entity <entity> <word>"},
	{pattern: "positioned|facing <n> <n> <n>"},
	{pattern: "rotated <n> <n>"},
	{pattern: "summon <word>", like: "summon "},

	{pattern: "if|unless entity <entity>"},
	{pattern: "if|unless block <n> <n> <n> <value>"},
	{pattern: "if|unless blocks <n> <n> <n> <n> <n> <n> <n> <n> <n> all|masked"},
	{pattern: "if|unless biome <n> <n> <n> <word>"},
	{pattern: "if|unless loaded <n> <n> <n>"},
	{pattern: "if|unless dimension <word>"},
	{pattern: "if|unless predicate <value>"},
	{pattern: "if|unless stopwatch <word> <word>"},
	{pattern: "if|unless score <holder> <word> matches <word>"},
	{pattern: "if|unless score <holder> <word> <|<=|=|>=|> <holder> <word>"},
	{pattern: "if|unless data block <n> <n> <n> <value>"},
	{pattern: "if|unless data entity <entity> <value>"},
	{pattern: "if|unless data storage <word> <value>"},
	{pattern: "if|unless items block <n> <n> <n> <word> <value>"},
	{pattern: "if|unless items entity <entity> <word> <value>"},
	{pattern: "if|unless slots block <n> <n> <n> <value>"},
	{pattern: "if|unless slots entity <entity> <value>"},
	{pattern: "if|unless function <word>", like: "function "},

	// A store clause needs no inspection: it writes only a number, so it cannot carry a command.
	{pattern: "store result|success block <n> <n> <n> <value> <word> <word>", like: "data merge block"},
	{pattern: "store result|success entity <entity> <value> <word> <word>", like: "data merge entity"},
	{pattern: "store result|success storage <word> <value> <word> <word>", like: "data modify storage"},
	{pattern: "store result|success score <holder> <word>", like: "scoreboard players set"},
	{pattern: "store result|success bossbar <word> value|max", like: "bossbar set"},
}

// A wrapper is a command that can run another: execute, or "return run".
type wrapper struct {
	clauses []clause
	// inner is the command after "run". It is meaningful only if runs is true.
	inner string
	runs  bool
	// unparsed is the text from the first clause that matches no rule, or empty.
	unparsed string
}

// A clause is one parsed sub-command of execute.
type clause struct {
	words []string
	like  string // like is the command with the same effect, or empty.
}

// parseWrapper parses a command, and reports whether it is a wrapper. It reads each clause by
// its grammar, because "run" is also a valid name for a player, tag or objective.
func parseWrapper(command string) (w wrapper, isWrapper bool) {
	name, rest, _ := strings.Cut(command, " ")
	name = canonical(strings.ToLower(name)) // Bukkit ignores the case of command names.
	for name == "execute" && rest != "" && !strings.HasPrefix(rest, "run ") {
		next, after, ok := cutClause(rest)
		if !ok {
			w.unparsed = rest
			break
		}
		w.clauses, rest = append(w.clauses, next), after
	}
	w.inner, w.runs = strings.CutPrefix(rest, "run ")
	return w, name == "execute" || name == "return" && w.runs
}

// cutClause returns the clause that text starts with, and the text after it.
func cutClause(text string) (c clause, rest string, ok bool) {
	for _, rule := range clauseRules {
		if c.words, rest, ok = match(rule.pattern, text); ok {
			if c.like = rule.like; strings.HasSuffix(c.like, " ") {
				c.like += c.words[len(c.words)-1]
			}
			break
		}
	}
	return c, rest, ok
}

// judgeWrapper returns the highest role that a wrapper's clauses or its inner command need.
func (p *Policy) judgeWrapper(w wrapper) Verdict {
	if w.unparsed != "" {
		return needsAdmin("Waygate cannot tell what execute does from %q on", shorten(w.unparsed))
	}
	verdict := readOnly
	for _, c := range w.clauses {
		if c.like != "" {
			effect := p.judge(c.like)
			effect.Reason = `part of it acts like "` + shorten(c.like) + `", and ` + effect.Reason
			verdict = higher(verdict, effect)
		}
	}
	if w.runs {
		return higher(p.judge(w.inner), verdict)
	}
	return verdict
}
