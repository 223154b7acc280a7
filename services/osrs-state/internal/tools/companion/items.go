package companion

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/waygate/waygate/internal/lists"
	"github.com/waygate/waygate/pkg/spoke"
	"github.com/waygate/waygate/services/osrs-state/internal/source/prices"
)

// itemMatch is what a name or an id was taken to mean.
type itemMatch struct {
	// items holds one item, or several to choose from. If untradeable is set, it
	// holds the listed ones among its parts, which may be none.
	items       []*prices.Item
	untradeable *prices.Untradeable
	catalog     *prices.Catalog
	provenance
}

// findItems resolves a name or an id. It fails unless the query means something that has a price.
func (t tools) findItems(ctx context.Context, query string) (itemMatch, error) {
	catalog, freshness, err := t.sources.Prices.Catalog(ctx)
	if err != nil {
		return itemMatch{}, err
	}
	found := itemMatch{items: catalog.Find(query), catalog: catalog, provenance: newProvenance(freshness, prices.Credit)}
	unlisted := catalog.FindUntradeable(query)
	switch {
	case len(unlisted) == 1 && len(unlisted[0].Parts) > 0:
		found.noteInterpretation(query, unlisted[0].Name)
		found.useParts(unlisted[0])
	case len(unlisted) > 0 && len(found.items) > 1:
		found.note(unlisted[0].Name + " itself is untradeable.")
	case len(unlisted) > 0:
		return itemMatch{}, found.untradeableError(query, unlisted)
	case len(found.items) == 1:
		found.noteInterpretation(query, found.items[0].Name)
	case len(found.items) == 0:
		return itemMatch{}, found.unknownError(query)
	}
	return found, nil
}

// useParts makes the match stand for the tradeable parts of an untradeable item.
func (m *itemMatch) useParts(item *prices.Untradeable) {
	m.untradeable, m.items = item, nil
	var names []string
	for _, part := range item.Parts {
		name := m.catalog.NameOf(part.ID)
		if part.Qty > 1 {
			name = fmt.Sprintf("%d × %s", part.Qty, name)
		}
		names = append(names, name)
		if listed := m.catalog.Item(part.ID); listed != nil {
			m.items = append(m.items, listed)
		}
	}
	m.note(fmt.Sprintf("%s is untradeable, and is valued as %s.", item.Name, strings.Join(names, " and ")))
}

func (m *itemMatch) untradeableError(query string, unlisted []*prices.Untradeable) error {
	const most = 8
	if len(unlisted) > 1 {
		shown, omitted := lists.First(unlisted, most)
		var names []string
		for _, item := range shown {
			names = append(names, item.Name)
		}
		if omitted > 0 {
			names = append(names, fmt.Sprintf("and %d more", omitted))
		}
		return spoke.Errorf(spoke.NotFound, "no Grand Exchange item matches %q, only untradeable ones: %s", query, strings.Join(names, ", "))
	}
	name := m.catalog.NameOf(unlisted[0].ID)
	if _, isCash := prices.FaceValue(unlisted[0].ID); isCash {
		return spoke.Errorf(spoke.NotFound, "coins and platinum tokens are money, and have no Grand Exchange price; a token is worth 1,000 coins")
	}
	return spoke.Errorf(spoke.NotFound, "%s is untradeable on the Grand Exchange and has no tradeable parts, so it has no price%s", name, didYouMean(namesOf(m.items)))
}

func (m *itemMatch) unknownError(query string) error {
	if id, err := strconv.Atoi(strings.TrimSpace(query)); err == nil {
		return spoke.Errorf(spoke.NotFound, "no Grand Exchange item has the id %d%s; noted items and placeholders have ids of their own, so try the name", id, m.gaps())
	}
	return spoke.Errorf(spoke.NotFound, "no Grand Exchange item matches %q%s%s", query, m.gaps(), didYouMean(namesOf(m.catalog.Similar(query))))
}

func namesOf(items []*prices.Item) (names []string) {
	for _, item := range items {
		names = append(names, item.Name)
	}
	return names
}
