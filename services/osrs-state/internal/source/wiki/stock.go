package wiki

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sort"

	"github.com/waygate/waygate/internal/decimal"
	"github.com/waygate/waygate/services/osrs-state/internal/source/lookup"
)

const (
	// maxChain is how many recipes may lead up to another, as cleaning a herb and mixing it lead up to a potion.
	maxChain = 3
	// slack absorbs the error in adding up fractional quantities.
	slack = 1e-6
)

// Stock holds quantities of items by name. Recipes name items and give no ids.
type Stock map[string]float64

// Add adds some of an item.
func (s Stock) Add(name string, quantity float64) { s[lookup.Key(name)] += quantity }

// Times returns how often the stock allows a recipe, which must have materials.
func (s Stock) Times(recipe Recipe) int64 {
	times := float64(math.MaxInt32)
	for _, material := range recipe.Materials {
		times = min(times, s[lookup.Key(material.Name)]/material.Quantity+slack)
	}
	return int64(times)
}

// Missing returns what the stock lacks to follow a recipe some number of times.
func (s Stock) Missing(recipe Recipe, times int64) (missing []Amount) {
	for _, material := range recipe.Materials {
		if short := material.Quantity*float64(times) - s[lookup.Key(material.Name)]; short > slack {
			missing = append(missing, Amount{material.Name, math.Ceil(short - slack)})
		}
	}
	return missing
}

// A Plan is a way to turn a stock into XP in one skill.
type Plan struct {
	XP    float64
	Steps []Step // Those with the most XP come first.
	// Blocked has what the leftover items could make with other materials.
	Blocked []Step
	// Skipped counts the recipes whose XP or quantities are not numbers.
	Skipped int
}

// A Step is a recipe that is followed some number of times.
type Step struct {
	Makes   string   `json:"makes"`
	Method  string   `json:"method,omitempty"`
	Times   int64    `json:"times"`
	XP      float64  `json:"xp"`
	Missing []Amount `json:"missing,omitempty"`
}

// A method is a recipe that has been prepared for planning.
type method struct {
	Recipe
	xp     float64
	inputs []string // It has the Key of each material.
	output string
}

func (m *method) step(times float64) Step {
	return Step{Makes: m.Output.Name, Method: m.Method, Times: int64(times), XP: decimal.Round(m.xp*times, 1)}
}

// Plan uses up a copy of the stock, taking the recipes with the most XP first. It makes a missing material where one
// of the recipes can. No item is counted twice, but the plan is greedy, and another might give more.
func (s Stock) Plan(skill string, recipes []Recipe) Plan {
	var plan Plan
	var methods []*method
	for _, recipe := range recipes {
		use := slices.IndexFunc(recipe.Skills, func(use SkillUse) bool { return use.Name == skill && use.XP != nil })
		if use < 0 || recipe.Vague {
			plan.Skipped++
			continue
		}
		m := &method{Recipe: recipe, xp: *recipe.Skills[use].XP, output: lookup.Key(recipe.Output.Name)}
		for _, material := range recipe.Materials {
			m.inputs = append(m.inputs, lookup.Key(material.Name))
		}
		methods = append(methods, m)
	}
	slices.SortStableFunc(methods, func(a, b *method) int { return cmp.Compare(b.xp, a.xp) })
	p := planner{stock: maps.Clone(s), makers: map[string][]*method{}, done: map[*method]float64{}}
	for _, m := range methods {
		if m.Output.Quantity > 0 {
			p.makers[m.output] = append(p.makers[m.output], m)
		}
	}
	for _, m := range methods {
		if m.xp > 0 && len(m.inputs) > 0 {
			p.followAsOftenAsPossible(m)
		}
	}
	for _, m := range methods {
		if times := p.done[m]; times > 0 {
			plan.XP, plan.Steps = plan.XP+m.xp*times, append(plan.Steps, m.step(times))
		}
	}
	plan.Blocked = p.blocked(methods)
	for _, steps := range [][]Step{plan.Steps, plan.Blocked} {
		slices.SortStableFunc(steps, func(a, b Step) int { return cmp.Compare(b.XP, a.XP) })
	}
	return plan
}

// A planner follows recipes on a stock, and can take back what it tried.
type planner struct {
	stock  Stock
	makers map[string][]*method // The key is the output's Key.
	done   map[*method]float64
	undo   []func()
}

func (p *planner) followAsOftenAsPossible(m *method) {
	possible := func(times int) bool {
		defer p.rollBack(0)
		return p.follow(m, float64(times), nil)
	}
	if possible(1) {
		p.follow(m, float64(sort.Search(math.MaxInt32, func(times int) bool { return !possible(times + 1) })), nil)
		p.undo = nil
	}
}

// rollBack undoes the changes, newest first, until only the first kept of them remain.
func (p *planner) rollBack(kept int) {
	for _, undo := range slices.Backward(p.undo[kept:]) {
		undo()
	}
	p.undo = p.undo[:kept]
}

func (p *planner) change(item string, by float64) {
	before := p.stock[item]
	p.stock[item], p.undo = before+by, append(p.undo, func() { p.stock[item] = before })
}

// follow takes the materials for a recipe, and reports whether there were enough. If not, the caller must roll back.
// Chain holds the outputs of the recipes that wait for this one.
func (p *planner) follow(m *method, times float64, chain []string) bool {
	for i, item := range m.inputs {
		need := m.Materials[i].Quantity * times
		if short := need - p.stock[item]; short > slack && !p.produce(item, short, append(chain, m.output)) {
			return false
		}
		p.change(item, -need)
	}
	before := p.done[m]
	p.done[m], p.undo = before+times, append(p.undo, func() { p.done[m] = before })
	return true
}

// produce adds some of an item to the stock, by the first recipe that can make it all.
func (p *planner) produce(item string, quantity float64, chain []string) bool {
	for _, maker := range p.makers[item] {
		// A recipe that needs nothing, or an item that is being made from its output, would make XP without end.
		if len(chain) > maxChain || len(maker.inputs) == 0 || slices.ContainsFunc(maker.inputs, func(input string) bool {
			return input == item || slices.Contains(chain, input)
		}) {
			continue
		}
		mark, times := len(p.undo), math.Ceil(quantity/maker.Output.Quantity-slack)
		if p.follow(maker, times, chain) {
			p.change(item, times*maker.Output.Quantity)
			return true
		}
		p.rollBack(mark)
	}
	return false
}

// blocked uses up what is left of the stock as the first material of the best recipes, and names what else they need.
// The wiki lists the main material first.
func (p *planner) blocked(methods []*method) (steps []Step) {
	for _, m := range methods {
		if m.xp == 0 || len(m.inputs) < 2 {
			continue
		}
		mainOnly := *m
		mainOnly.inputs = m.inputs[:1]
		if p.followAsOftenAsPossible(&mainOnly); p.done[&mainOnly] > 0 {
			step := m.step(p.done[&mainOnly])
			step.Missing = p.stock.Missing(Recipe{Materials: m.Materials[1:]}, step.Times)
			steps = append(steps, step)
		}
	}
	return steps
}
