package tools

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/waygate/waygate/services/osrs-state/internal/account"
)

func TestNotificationsNameFieldsThatEventsHave(t *testing.T) {
	var fields, byDefault []string
	for field := range reflect.TypeFor[account.Event]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fields = append(fields, "{"+name+"}")
	}
	for _, n := range notifications {
		for _, field := range regexp.MustCompile(`\{.*?\}`).FindAllString(n.Text, -1) {
			if !slices.Contains(fields, field) {
				t.Errorf("%s names %s, which no event has", n.Title, field)
			}
		}
		if n.Default {
			byDefault = append(byDefault, n.Event)
		}
	}
	if got := strings.Join(slices.Compact(byDefault), " "); got != "patch_ready birdhouse_ready offer_filled price_alert" {
		t.Errorf("by default it tells of: %s", got)
	}
}
