package wiki

import (
	"cmp"
	"context"
	"encoding/json"
	"html"
	"regexp"
)

// A Recipe is one way to make something.
type Recipe struct {
	// Output is named after the page if the wiki gives none, as for burning logs. Its Quantity is then 0.
	Output    Amount     `json:"output"`
	Method    string     `json:"method,omitempty"` // It tells apart the recipes of one output.
	Materials []Amount   `json:"materials"`
	Skills    []SkillUse `json:"skills,omitempty"`
	Tools     []string   `json:"tools,omitempty"`
	Facility  []string   `json:"facility,omitempty"`
	// Vague is set if a quantity is a formula or blank. Such a quantity counts as 1.
	Vague bool `json:"quantitiesUnsure,omitempty"`
}

// An Amount is some of an item. A quantity can be a fraction, where it is an average.
type Amount struct {
	Name     string  `json:"name"`
	Quantity float64 `json:"quantity"`
}

// A SkillUse is the level that a recipe needs in a skill, and the XP that it gives. Each is nil if it is not a number.
type SkillUse struct {
	Name  string   `json:"name"`
	Level *float64 `json:"level,omitempty"`
	XP    *float64 `json:"xp,omitempty"`
}

type recipeRow struct {
	Page     string   `json:"page_name"`
	Tools    []string `json:"uses_tool"`
	Facility []string `json:"uses_facility"`
	JSON     string   `json:"production_json"`
}

// A figure is a number that the wiki writes as text. It is nil for a formula or a blank.
type figure struct{ value *float64 }

func (f *figure) UnmarshalJSON(data []byte) error {
	text := string(data)
	_ = json.Unmarshal(data, &text) // A bare number stays as it is.
	if n, ok := parseNumber(text); ok {
		f.value = &n
	}
	return nil
}

type amountRow struct {
	Name, Subtxt string
	Quantity     figure
}

func (r *Recipe) amount(row amountRow) Amount {
	amount := Amount{Name: html.UnescapeString(row.Name), Quantity: 1}
	if q := row.Quantity.value; q != nil && *q > 0 {
		amount.Quantity = *q
	} else {
		r.Vague = true
	}
	return amount
}

var recipesTable = table[recipeRow, Recipe]{"recipe", "'page_name','uses_tool','uses_facility','production_json'", func(row recipeRow) (Recipe, bool) {
	var production struct {
		Materials []amountRow
		Skills    []struct {
			Name              string
			Level, Experience figure
		}
		Output json.RawMessage
	}
	if json.Unmarshal([]byte(row.JSON), &production) != nil {
		return Recipe{}, false
	}
	recipe := Recipe{Output: Amount{Name: row.Page}, Materials: []Amount{}, Tools: row.Tools, Facility: row.Facility}
	if output := (amountRow{}); json.Unmarshal(production.Output, &output) == nil && output.Name != "" {
		recipe.Output, recipe.Method = recipe.amount(output), PlainText(output.Subtxt)
	}
	for _, material := range production.Materials {
		recipe.Materials = append(recipe.Materials, recipe.amount(material))
	}
	for _, skill := range production.Skills {
		recipe.Skills = append(recipe.Skills, SkillUse{skill.Name, skill.Level.value, skill.Experience.value})
	}
	return recipe, true
}}

var doses = regexp.MustCompile(`\s*\(\d\)$`)

// WithoutDoses returns a potion's name without its doses, which is the name of its page.
func WithoutDoses(name string) string { return cmp.Or(doses.ReplaceAllString(name, ""), name) }

// Recipes returns the recipes on an item's page.
func (c *Client) Recipes(ctx context.Context, item string) (Rows[Recipe], error) {
	return recipesTable.where(ctx, c, "page_name", WithoutDoses(item))
}

// RecipesOfSkill returns the recipes that use a skill, such as "Herblore".
func (c *Client) RecipesOfSkill(ctx context.Context, skill string) (Rows[Recipe], error) {
	return recipesTable.where(ctx, c, "uses_skill", skill)
}
