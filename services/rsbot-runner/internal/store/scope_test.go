package store_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

func TestAnotherOwnerCanNeitherSeeNorChangeAnything(t *testing.T) {
	s, conn := watched(t)
	ctx := t.Context()
	furnish(t, s)
	script := must(s.Scripts(ctx, ann))[0]
	before := contents(t, conn)

	// Each method that takes a scope, with arguments that reach ann's data.
	arguments := map[string][]any{
		"Owners": {}, "Owner": {"ann"}, "SetBudget": {"ann", avatar.Dollar}, "SetOperator": {"bob", true}, "SuspendOwner": {"ann", true},
		"Credentials": {"ann"}, "SetCredential": {"ann", avatar.Credential{Provider: avatar.Anthropic}}, "RemoveCredential": {"ann", avatar.Anthropic},
		"Avatars": {}, "Avatar": {"alder"}, "CreateAvatar": {avatar.Avatar{Name: "birch", Owner: "ann"}, 3}, "DeleteAvatar": {"alder"},
		"Enable": {"alder", false}, "Direct": {"alder", "drop it all"}, "SuspendAvatar": {"alder", true},
		"Goals": {"alder", 5}, "Feed": {"alder", store.FeedQuery{Limit: 5}}, "Progress": {"alder", time.Time{}}, "Spending": {"ann", 7}, "File": {"alder", "TASK.md"},
		"Scripts": {}, "Script": {script.ID}, "Versions": {script}, "Decide": {store.Decision{ID: script.ID, Review: store.Approved, SHA256: script.SHA256}},
		"CredentialSecret": {"ann", avatar.Anthropic}, "Redirect": {"alder", "chop\ttrees\n\\.", "drop it all"}, "SetModel": {avatar.Avatar{Name: "alder", Engine: avatar.OpenCode, Provider: avatar.Anthropic}},
	}
	for method, call := range reflect.ValueOf(s).Methods() {
		if call.Type().NumIn() < 2 || call.Type().In(1) != reflect.TypeFor[store.Scope]() {
			continue
		}
		rest, listed := arguments[method.Name]
		if !listed {
			t.Errorf("add %s to this test", method.Name)
			continue
		}
		as := func(sc store.Scope) (found string, err error) {
			var in []reflect.Value
			for _, argument := range append([]any{ctx, sc}, rest...) {
				in = append(in, reflect.ValueOf(argument))
			}
			out := call.Call(in)
			err, _ = reflect.TypeAssert[error](out[len(out)-1])
			if first := out[0]; len(out) == 2 && !first.IsZero() && (first.Kind() != reflect.Slice || first.Len() > 0) {
				found = fmt.Sprint(first)
			}
			return found, err
		}
		reads := call.Type().NumOut() == 2
		if reads {
			if found, err := as(ann); found == "" {
				t.Errorf("%s gives ann nothing: %v", method.Name, err)
			}
		}
		for _, stranger := range []store.Scope{bob, {}} {
			found, err := as(stranger)
			if ownRow := method.Name == "Owners" && !strings.Contains(found, "ann"); (found != "" && !ownRow) || (!reads && err == nil) {
				t.Errorf("%s gives %v %q, %v", method.Name, stranger, found, err)
			}
		}
	}
	if diff := cmp.Diff(before, contents(t, conn)); diff != "" {
		t.Error(diff)
	}
}
