package companion

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/decimal"
	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/source/prices"
	"github.com/waygate/waygate/services/osrs-state/internal/source/wiki"
)

const maxBankedSteps = 30

// A crafter is what an account has to make things with.
type crafter struct {
	stock  wiki.Stock
	levels map[string]int // The key is the skill's name in lower case.
}

func newCrafter(view *account.View, p *provenance) *crafter {
	c := &crafter{stock: wiki.Stock{}, levels: progressOf(view).Levels}
	for _, stack := range heldStacks(view) {
		c.stock.Add(stack.Name, float64(stack.Qty))
		if stack.Name == "" {
			p.note("Some of the account's items have no known name, and are not counted.")
		}
	}
	if view.Bank == nil {
		p.note(noBankNote)
	}
	if len(c.levels) == 0 {
		p.note("The account's levels are unknown, so none is checked.")
	}
	return c
}

// levelsLacking returns the levels that a recipe needs and the account is known not to have.
func (c *crafter) levelsLacking(recipe wiki.Recipe) (lacking []string) {
	for _, skill := range recipe.Skills {
		if have, known := c.levels[strings.ToLower(skill.Name)]; known && skill.Level != nil && float64(have) < *skill.Level {
			lacking = append(lacking, fmt.Sprintf("%s %.0f (have %d)", skill.Name, *skill.Level, have))
		}
	}
	return lacking
}

// A ratedRecipe is a recipe with the money in making it once, and with what the account can make.
type ratedRecipe struct {
	wiki.Recipe

	// Cost is missing if a material is unpriced, and Profit also if the output is.
	Cost     *float64 `json:"cost,omitempty"`
	Profit   *float64 `json:"profit,omitempty"`
	Unpriced []string `json:"unpriced,omitempty"`

	// CanMakeNow is how often the account can follow the recipe. Missing is what it lacks to do so once more.
	CanMakeNow    *int64        `json:"canMakeNow,omitempty"`
	Missing       []wiki.Amount `json:"missing,omitempty"`
	LevelsLacking []string      `json:"levelsLacking,omitempty"`
}

// rateRecipe prices a recipe, and checks it against bank unless that is nil.
func rateRecipe(recipe wiki.Recipe, m prices.Market, bank *crafter) ratedRecipe {
	rated := ratedRecipe{Recipe: recipe}
	cost := 0.0
	for _, material := range recipe.Materials {
		price, priced := m.PriceOfName(material.Name)
		cost += float64(price.Buy) * material.Quantity
		if !priced {
			rated.Unpriced = append(rated.Unpriced, material.Name)
		}
	}
	product, priced := m.PriceOfName(recipe.Output.Name)
	if rated.Unpriced == nil {
		rated.Cost = new(decimal.Round(cost, 1))
		if priced {
			rated.Profit = new(decimal.Round(float64(product.Sell)*recipe.Output.Quantity-cost, 1))
		}
	}
	if !priced {
		rated.Unpriced = append(rated.Unpriced, recipe.Output.Name)
	}
	if bank == nil || len(recipe.Materials) == 0 {
		return rated
	}
	times := bank.stock.Times(recipe)
	rated.Missing = bank.stock.Missing(recipe, times+1)
	if rated.LevelsLacking = bank.levelsLacking(recipe); rated.LevelsLacking != nil {
		times = 0
	}
	rated.CanMakeNow = &times
	return rated
}

// bankedXP is the XP in one skill that an account's items can give.
type bankedXP struct {
	Skill        string      `json:"skill"`
	XP           float64     `json:"xp"`
	Level        int         `json:"level,omitempty"`
	LevelAfter   int         `json:"levelAfter,omitempty"`
	Steps        []wiki.Step `json:"steps"` // Those with the most XP come first.
	StepsOmitted int         `json:"stepsOmitted,omitempty"`
	// Blocked has what the leftover items could make with other materials. It is not part of XP.
	Blocked        []wiki.Step `json:"blocked"`
	BlockedOmitted int         `json:"blockedOmitted,omitempty"`
}

var recipeSkills = []string{
	"Construction", "Cooking", "Crafting", "Farming", "Firemaking", "Fletching", "Herblore", "Magic", "Prayer", "Runecraft", "Sailing", "Smithing",
}

func (t tools) bankedXP(ctx context.Context, call *spoke.Call, in sourcesArgs) (sourcesResult, error) {
	skills, err := findNamed("skill with recipes", in.Skill, recipeSkills, func(name string) []string { return []string{name, name + "ing"} })
	if err != nil {
		return sourcesResult{}, err
	}
	skill := skills[0]
	view, err := t.account(call, in.Account)
	if err != nil {
		return sourcesResult{}, err
	}
	if view.Bank == nil {
		return sourcesResult{}, spoke.Errorf(spoke.Unavailable, "the bank of %s has not been seen yet; open it once with Waygate running", view.ID())
	}
	rows, err := t.sources.Wiki.RecipesOfSkill(ctx, skill)
	if err != nil {
		return sourcesResult{}, err
	}
	result := sourcesResult{Observed: new(view.Observed(plugin.PartBank, plugin.PartState)), provenance: newProvenance(rows.Freshness, wiki.Credit)}
	result.noteIncomplete(rows.Incomplete)
	bank := newCrafter(&view, &result.provenance)
	// Recipes above the account's levels are left out. So are those that need only coins, because
	// coins alone are not banked XP.
	allowed := slices.DeleteFunc(slices.Clone(rows.List), func(recipe wiki.Recipe) bool {
		return bank.levelsLacking(recipe) != nil || !slices.ContainsFunc(recipe.Materials, func(m wiki.Amount) bool { return m.Name != "Coins" })
	})
	plan := bank.stock.Plan(skill, allowed)

	banked := &bankedXP{Skill: skill, XP: decimal.Round(plan.XP, 1)}
	banked.Steps, banked.StepsOmitted = lists.First(plan.Steps, maxBankedSteps)
	banked.Blocked, banked.BlockedOmitted = lists.First(plan.Blocked, maxBankedSteps/2)
	if view.State != nil {
		if now, known := view.State.Value.Skills[skill]; known {
			banked.Level, banked.LevelAfter = now.Level, max(now.Level, levelAt(float64(now.XP)+plan.XP))
		}
	}
	result.BankedXP = banked
	result.note("Each item is used once, in the recipe with the most XP that today's levels allow. Quests, tools, failures and bonuses to XP are not considered.")
	if plan.Skipped > 0 {
		result.note(fmt.Sprintf("%d recipes are left out, because the wiki gives their XP or a quantity as a formula.", plan.Skipped))
	}
	return result, nil
}

// levelAt returns the level, up to 99, that some XP reaches.
func levelAt(xp float64) int {
	points := 0.0
	for level := 1; level < 99; level++ {
		if points += math.Floor(float64(level) + 300*math.Exp2(float64(level)/7)); xp < math.Floor(points/4) {
			return level
		}
	}
	return 99
}
