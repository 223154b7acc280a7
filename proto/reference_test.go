package proto_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

type contract struct {
	game, path string
	wire.Tool

	// Only a script has these.
	isScript bool
	IsTool   bool   `json:"tool"`
	Privacy  string `json:"privacy"`
}

func contracts(t *testing.T) (all []contract) {
	t.Helper()
	var paths []string
	games, _ := filepath.Glob("tools/*")
	for _, game := range games {
		tools, _ := filepath.Glob(game + "/*.json")
		scripts, _ := filepath.Glob(game + "/scripts/*.json")
		paths = slices.Concat(paths, tools, scripts)
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		c := contract{path: filepath.ToSlash(path), isScript: filepath.Base(filepath.Dir(path)) == "scripts"}
		c.game = strings.Split(c.path, "/")[1]
		if err := json.Unmarshal(data, &c); err != nil || c.Name+".json" != filepath.Base(path) {
			t.Fatalf("%s holds the tool %q: %v", path, c.Name, err)
		}
		all = append(all, c)
	}
	return all
}

type schema struct {
	Type                 any
	Description          string
	Enum                 []any
	Default              any
	Minimum, Maximum     *json.Number
	Required             []string
	Items                *schema
	Properties           properties
	AdditionalProperties any
}

type property struct {
	name string
	schema
}

// properties keeps the order of the file.
type properties []property

func (p *properties) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		name, _ := decoder.Token()
		*p = append(*p, property{name: name.(string)})
		err = decoder.Decode(&(*p)[len(*p)-1].schema)
	}
	return err
}

func parse(t *testing.T, raw json.RawMessage) (s schema) {
	t.Helper()
	if err := json.Unmarshal(raw, &s); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestContractsKeepTheHouseRules(t *testing.T) {
	for _, c := range contracts(t) {
		name, hints := wire.FullName(c.game, c.Name), c.Annotations
		if err := c.Check(c.game); err != nil {
			t.Error(err)
		}
		if c.Title == "" || slices.Contains([]*bool{hints.ReadOnly, hints.Destructive, hints.Idempotent, hints.OpenWorld}, nil) {
			t.Errorf("%s needs a title and all four annotations", name)
		} else if *hints.ReadOnly && (*hints.Destructive || c.isScript && c.Role != proto.Read) {
			t.Errorf("%s is marked read-only, but its role or destructiveHint says that it writes", name)
		}
		input := parse(t, c.InputSchema)
		if input.AdditionalProperties != false || parse(t, c.OutputSchema).AdditionalProperties == false {
			t.Errorf("%s must be closed to unknown arguments, and open to new result fields", name)
		}
		// Only a script's arguments, and figures by skill, may be objects.
		mayNest := name == "mc_run_script" || name == "osrs_dps"
		for _, p := range input.Properties {
			if p.Description == "" || p.Type == "object" && !mayNest {
				t.Errorf("%s: %s must be described, and flat", name, p.name)
			}
		}
	}
}

func TestToolReference(t *testing.T) {
	var page strings.Builder
	page.WriteString("# Tools\n\n<!-- Generated from proto/tools by `make docs`. -->\n\n" +
		"These are the names at `/mcp`; `/mcp/<game>` serves one game without the prefix. Every tool also takes\n" +
		"`instance`, which is needed when a game has several. The role is the least that may call the tool, and some\n" +
		"arguments need a higher one. Fields in bold are always there. The contracts have the full schemas.\n")
	section := ""
	for _, c := range contracts(t) {
		if heading := c.section(); heading != section {
			section = heading
			page.WriteString(heading)
		}
		page.WriteString(c.introduction())
		if input := parse(t, c.InputSchema); len(input.Properties) > 0 {
			page.WriteString("\n| Argument | Type | Meaning |\n|---|---|---|\n")
			for _, p := range input.Properties {
				fmt.Fprintf(&page, "| %s | %s | %s |\n", field(input, p), p.kind(), strings.ReplaceAll(p.Description, "|", `\|`))
			}
		}
		output := parse(t, c.OutputSchema)
		var fields []string
		for _, p := range output.Properties {
			fields = append(fields, field(output, p))
		}
		if len(fields) > 0 {
			fmt.Fprintf(&page, "\nResult: %s.\n", strings.Join(fields, ", "))
		}
	}
	golden(t, "../docs/reference/tools.md", page.String(), "make docs")
}

func (c contract) section() string {
	if !c.isScript {
		return fmt.Sprintf("\n## %s\n", c.game)
	}
	return fmt.Sprintf("\n## %s scripts\n\nRun a script with `%[1]s_run_script`, whose time limit it has, or with `waygate script`. Some are also tools.\n", c.game)
}

// introduction is a contract's part of the reference, up to its arguments.
func (c contract) introduction() string {
	name, facts := wire.FullName(c.game, c.Name), fmt.Sprintf("Time limit %.0f s.", c.Timeout().Seconds())
	if c.isScript {
		facts = "It can change things."
		if c.ReadOnly() {
			facts = "It only reads."
		}
		if c.Role == proto.Read {
			facts += " In chat, " + map[string]string{
				"hidden":       "it is for operators, and the answer is private.",
				"private":      "any player may run it, and the answer is private.",
				"public":       "any player may run it.",
				"by-arguments": "its arguments decide who may run it.",
			}[cmp.Or(c.Privacy, "hidden")]
		}
		if c.IsTool {
			facts += " It is also the tool `" + name + "`."
		}
		name = c.Name
	}
	return fmt.Sprintf("\n### %s\n\n%s\n\nRole `%s`. %s [Contract](../../proto/%s).\n", name, c.Description, c.Role, facts, c.path)
}

func field(of schema, p property) string {
	if slices.Contains(of.Required, p.name) {
		return "**`" + p.name + "`**"
	}
	return "`" + p.name + "`"
}

func (s schema) kind() string {
	kind := strings.ReplaceAll(strings.Trim(fmt.Sprint(s.Type), "[]"), " ", " or ")
	if s.Items != nil {
		kind = "list of " + s.Items.kind()
	}
	if len(s.Enum) > 0 {
		var values []string
		for _, value := range s.Enum {
			values = append(values, fmt.Sprintf("`%v`", value))
		}
		kind = strings.Join(values, ", ")
	}
	if s.Minimum != nil && s.Maximum != nil {
		kind += fmt.Sprintf(", %s to %s", *s.Minimum, *s.Maximum)
	}
	if s.Default != nil {
		kind += fmt.Sprintf(", default %v", s.Default)
	}
	return kind
}
