package portal

import (
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

type libraryView struct{ Approved, Offers []store.Script }

type scriptView struct {
	Script  store.Script
	Listing scriptListing
	// Owner is nil unless the viewer is an operator or that owner.
	Owner *store.Owner
	// Others are the script's other versions, and Standing is how all of them have been reviewed.
	Others   []store.Script
	Standing string
	// Approved is the version in the library, if that is another one. Changes is the diff from it
	// to this one.
	Approved *store.Script
	Changes  []changedLine

	CanApprove, CanReject, CanWithdraw bool
}

// changedLine is a line of a unified diff.
type changedLine struct {
	// Kind is "added", "removed", "place" for the start of a hunk, or empty.
	Kind  string
	Spans []span
}

func (p *Portal) showLibrary(v *request) error {
	scripts, err := p.store.Scripts(v.context(), v.viewer.ownScope())
	if err != nil {
		return err
	}
	var view libraryView
	for _, script := range scripts {
		if script.Review == store.Approved {
			view.Approved = append(view.Approved, script)
		}
		if script.Review != store.Superseded && script.Owner == v.viewer.Owner {
			view.Offers = append(view.Offers, script)
		}
	}
	return render(v, "library", "Skill library", view)
}

// scriptID returns the script that the path names. It is 0, which no script has, if the path holds no number.
func (v *request) scriptID() int64 {
	id, _ := strconv.ParseInt(v.r.PathValue("script"), 10, 64)
	return id
}

func (p *Portal) showScript(v *request) error {
	ctx, scope, operator := v.context(), v.viewer.scope(), v.viewer.Operator
	script, err := p.store.Script(ctx, scope, v.scriptID())
	if err != nil {
		return err
	}
	versions, err := p.store.Versions(ctx, scope, script)
	if err != nil {
		return err
	}
	view := scriptView{
		Script: script, Listing: newListing(script.Content), Standing: store.Standing(versions),
		Others:     slices.DeleteFunc(versions, func(other store.Script) bool { return other.ID == script.ID }),
		CanApprove: operator && script.Review.CanBecome(store.Approved),
		CanReject:  operator && script.Review.CanBecome(store.Rejected),
	}
	if scope.Covers(script.Owner) {
		owner, err := p.store.Owner(ctx, scope, script.Owner)
		if err != nil {
			return err
		}
		view.Owner, view.CanWithdraw = &owner, script.Review.CanBecome(store.Withdrawn)
	}
	if i := slices.IndexFunc(view.Others, func(other store.Script) bool { return other.Review == store.Approved }); i >= 0 {
		approved, err := p.store.Script(ctx, scope, view.Others[i].ID)
		if err != nil {
			return err
		}
		view.Approved, view.Changes = &approved, changesBetween(approved.Content, script.Content)
	}
	return render(v, "script", script.Name, view)
}

// changesBetween returns a unified diff without its two file names, with hidden characters shown as in a listing.
func changesBetween(before, after string) (changes []changedLine) {
	const fileNames = 2
	diff := udiff.Unified("", "", before, after)
	lines := newListing(diff).Lines
	for i, line := range slices.Collect(strings.Lines(diff)) {
		if i >= fileNames {
			changes = append(changes, changedLine{map[byte]string{'+': "added", '-': "removed", '@': "place"}[line[0]], lines[i]})
		}
	}
	return changes
}

// reviewScript returns the handler of the form that gives a script a review.
func (p *Portal) reviewScript(review store.Review, redirect string) handler {
	return func(v *request) error {
		decision := store.Decision{ID: v.scriptID(), Review: review, SHA256: v.field("sha256"), Seen: v.field("seen")}
		return p.finish(v, "review", p.store.Decide(v.context(), v.viewer.scope(), decision), p.showScript, redirect+"?done="+string(review))
	}
}
