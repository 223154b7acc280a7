package setup

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

// claudeName matches the start of a model's name at Anthropic, which has no dots or capitals.
var claudeName = regexp.MustCompile(`^claude[a-z0-9-]*$`)

// parsePrices reads RSBOT_PRICES, whose entries look like claude-sonnet-5-7=2/10/0.10.
func (s *Setup) parsePrices() error {
	s.Prices = map[string]avatar.Rates{}
	for _, entry := range s.PriceList {
		model, amounts, _ := strings.Cut(entry, "=")
		var r avatar.Rates
		err := errors.New("It needs a model and three prices.")
		if parts := strings.Split(amounts, "/"); model != "" && len(parts) == 3 {
			errs := make([]error, 3)
			r.Input, errs[0] = avatar.ParseMoney("The input price", parts[0])
			r.Output, errs[1] = avatar.ParseMoney("The output price", parts[1])
			r.CacheRead, errs[2] = avatar.ParseMoney("The price of a cache read", parts[2])
			err = errors.Join(errs...)
		}
		if err == nil && max(r.Input, r.Output, r.CacheRead) > avatar.MaxPrice {
			err = errors.New("A price is at most 10000.")
		}
		if err == nil && s.AnthropicURL == "" && !claudeName.MatchString(model) { // A gateway may have names of its own.
			err = errors.New("No Claude model's name starts like that.")
		}
		if err != nil {
			return fmt.Errorf("setting RSBOT_PRICES has %.80q. %w Write MODEL=INPUT/OUTPUT/CACHE_READ, in dollars for a million tokens, as in claude-sonnet-5-6=2/10/0.10", entry, err)
		}
		s.Prices[model] = r
	}
	return nil
}
