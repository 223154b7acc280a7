package modelproxy

import (
	"cmp"
	"regexp"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

const cent = avatar.Dollar / 100

// longPrompt is the size, in tokens, above which Haiku 5.5 costs five times as much.
const longPrompt = 100_000

// cents returns the rates for prices in cents.
func cents(input, output, cacheRead avatar.Money) avatar.Rates {
	return avatar.Rates{Input: input * cent, Output: output * cent, CacheRead: cacheRead * cent}
}

// listPrices are Anthropic's, by the start of a model's name. The longest match counts, so
// the entry for a whole family covers those of its models that are not named.
var listPrices = map[string]avatar.Rates{
	"claude-haiku-":      cents(100, 500, 10),
	"claude-haiku-5-5":   cents(50, 250, 5),
	"claude-sonnet-":     cents(300, 1500, 30),
	"claude-sonnet-5":    cents(200, 1000, 20),
	"claude-sonnet-5-6":  cents(200, 1000, 10),
	"claude-opus-":       cents(500, 2500, 50),
	"claude-opus-4-0":    highestRates,
	"claude-opus-4-1":    highestRates,
	"claude-opus-4-2025": highestRates,
	"claude-opus-5-5":    cents(400, 2000, 20),
	"claude-opus-5-6":    cents(400, 2000, 20),
	"claude-fable-":      cents(1000, 5000, 100),
	"claude-fable-5-1":   cents(1000, 5000, 25),
	"claude-fable-5-2":   cents(800, 4000, 20),
	"claude-mythos-":     cents(1000, 5000, 100),
}

// shortPromptPrices replace listPrices for a prompt of up to longPrompt tokens.
var shortPromptPrices = map[string]avatar.Rates{"claude-haiku-5-5": cents(10, 50, 1)}

var (
	highestRates = cents(1500, 7500, 150)
	// unknownPrice is for an OpenAI-compatible server whose owner gave none.
	unknownPrice = avatar.Price{Input: 5 * avatar.Dollar, Output: 25 * avatar.Dollar}
	// cheapCache matches OpenAI's models from GPT-5 on, with or without a gateway's prefix.
	cheapCache = regexp.MustCompile(`^(openai/)?gpt-[5-9]`)
)

// ratesFor returns the model's prices for a prompt of some size. An unknown Anthropic model gets
// the highest, so that a budget is never overrun.
func (p *Proxy) ratesFor(promptTokens int64) avatar.Rates {
	if p.Credential.Provider == avatar.OpenAI {
		price := cmp.Or(p.Credential.Price, &unknownPrice)
		// Assume that a cache read costs half the input price, since servers discount it by at
		// least that.
		rates := avatar.Rates{Input: price.Input, Output: price.Output, CacheRead: price.Input / 2}
		if cheapCache.MatchString(p.Model) {
			rates.CacheRead = price.Input / 10
		}
		return rates
	}
	tables := []map[string]avatar.Rates{p.Prices, shortPromptPrices, listPrices}
	if promptTokens > longPrompt {
		tables = []map[string]avatar.Rates{p.Prices, listPrices}
	}
	for _, table := range tables {
		for length := len(p.Model); length > 0; length-- {
			if rates, listed := table[p.Model[:length]]; listed {
				return rates
			}
		}
	}
	return highestRates
}

// charge prices tokens, rounding up. Caching costs 1.25 times the input price, or twice for an hour.
func charge(r avatar.Rates, t tokens) avatar.Usage {
	const million = 1_000_000
	sum := avatar.Money(t.input)*r.Input +
		avatar.Money(t.output)*r.Output +
		avatar.Money(t.cacheRead)*r.CacheRead +
		avatar.Money(t.cacheWrite-t.hourWrite)*r.Input*5/4 +
		avatar.Money(t.hourWrite)*r.Input*2
	return avatar.Usage{Input: t.input, Output: t.output, CacheRead: t.cacheRead, CacheWrite: t.cacheWrite, Cost: (sum + million - 1) / million}
}
