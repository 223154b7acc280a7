// Package snbt parses stringified NBT, the text form in which the game's data command prints
// tags. The package game uses it to read players' data; the package nbt reads the binary form
// in files.
package snbt

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

const (
	// maxDepth caps the nesting of tags. The game itself prints at most 64 levels.
	maxDepth = 128
	// elision stands for what the game left out of a long list or a deep compound.
	elision = "<...>"
)

var (
	bareWord    = regexp.MustCompile(`^[\w.+-]+`)
	arrayPrefix = regexp.MustCompile(`^[BIL];`)
)

// Value is one parsed tag. Source is always set, along with the one field for the tag's kind.
type Value struct {
	Source string // Source is the whole tag as written, or empty if it does not exist.
	Text   string // Text is a string, or a number with its suffix.
	Items  []Value
	Fields map[string]Value
}

// Number returns the value of a numeric tag.
func (v Value) Number() (float64, bool) {
	n, err := strconv.ParseFloat(strings.TrimRight(v.Text, "bBsSlLfFdD"), 64)
	return n, err == nil && v.Source == v.Text && !math.IsNaN(n) && !math.IsInf(n, 0)
}

// IsList reports whether the tag is a list or an array.
func (v Value) IsList() bool { return strings.HasPrefix(v.Source, "[") }

// Parse reads one tag. Parts that the game left out are skipped.
func Parse(text string) (Value, error) {
	p := parser{rest: text}
	value, ok := p.value(0)
	if !ok || strings.TrimSpace(p.rest) != "" {
		return Value{}, fmt.Errorf("not SNBT at %.20q", p.rest)
	}
	return value, nil
}

// parser is a recursive-descent parser. rest is the text that it has not read.
type parser struct {
	rest string
}

// take skips spaces, and then consumes mark if it comes next.
func (p *parser) take(mark string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimLeft(p.rest, " \n"), mark)
	return found
}

func (p *parser) value(depth int) (value Value, ok bool) {
	p.take("")
	start := p.rest
	switch {
	case depth > maxDepth:
		return Value{}, false
	case p.take("{"):
		value.Fields, ok = p.fields(depth + 1)
	case p.take("["):
		value.Items, ok = p.items(depth + 1)
	default:
		value.Text, ok = p.text()
	}
	value.Source = start[:len(start)-len(p.rest)]
	return value, ok
}

func (p *parser) fields(depth int) (map[string]Value, bool) {
	fields := map[string]Value{}
	ok := p.sequence("}", func() bool {
		name, ok := p.text()
		if !ok || !p.take(":") {
			return false
		}
		fields[name], ok = p.value(depth)
		return ok
	})
	return fields, ok
}

func (p *parser) items(depth int) (items []Value, ok bool) {
	p.take(arrayPrefix.FindString(p.rest))
	ok = p.sequence("]", func() bool {
		item, ok := p.value(depth)
		items = append(items, item)
		return ok
	})
	return items, ok
}

// sequence calls element for each comma-separated element up to the closing bracket.
func (p *parser) sequence(closing string, element func() bool) bool {
	for !p.take(closing) {
		if !p.take(elision) && !element() {
			return false
		}
		if !p.take(",") {
			p.take(elision)
			return p.take(closing)
		}
	}
	return true
}

// text reads a quoted string or a bare word.
func (p *parser) text() (string, bool) {
	for _, quote := range []string{`"`, `'`} {
		if p.take(quote) {
			return p.quoted(quote[0])
		}
	}
	word := bareWord.FindString(p.rest)
	p.rest = p.rest[len(word):]
	return word, word != ""
}

func (p *parser) quoted(quote byte) (string, bool) {
	var text strings.Builder
	for p.rest != "" && p.rest[0] != quote {
		if p.rest[0] != '\\' {
			text.WriteByte(p.rest[0])
			p.rest = p.rest[1:]
			continue
		}
		char, _, rest, err := strconv.UnquoteChar(p.rest, quote)
		if err != nil {
			return "", false
		}
		text.WriteRune(char)
		p.rest = rest
	}
	return text.String(), p.take(string(quote))
}

// maxText is the longest text that is sure to fit NBT's limit of 65,535 bytes once it is encoded.
const maxText = 32_000

// NBT converts the tag, so that what the server prints can be read by the code that reads its
// files. Only values are kept, and not their exact types: a whole number becomes a long, any
// other a double, and an array a list.
func (v Value) NBT() nbt.Value {
	switch number, isNumber := v.Number(); {
	case v.Source == "":
		return nbt.Value{}
	case v.Fields != nil:
		var compound nbt.Compound
		for _, name := range slices.Sorted(maps.Keys(v.Fields)) {
			compound = append(compound, nbt.Field{Name: plaintext.Clip(name, maxText), Value: v.Fields[name].NBT()})
		}
		return compound.Value()
	case v.IsList():
		return listOf(v.Items)
	case isNumber && number == math.Trunc(number) && math.Abs(number) < math.MaxInt64:
		return nbt.Long(int64(number))
	case isNumber:
		return nbt.Double(number)
	}
	return nbt.String(plaintext.Clip(v.Text, maxText))
}

// listOf wraps items of mixed kinds as the game does, each in a compound with one nameless field.
func listOf(items []Value) nbt.Value {
	values := make([]nbt.Value, len(items))
	for i, item := range items {
		values[i] = item.NBT()
	}
	if slices.ContainsFunc(values, func(value nbt.Value) bool { return value.Kind() != values[0].Kind() }) {
		for i, value := range values {
			values[i] = nbt.Compound{{Value: value}}.Value()
		}
	}
	return nbt.List(values...)
}
