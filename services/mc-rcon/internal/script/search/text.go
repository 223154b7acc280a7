package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/index"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/item"
)

func init() { toolbox.Register("find_text", runFindText) }

// maxExcerpt is the most characters shown of one text. A page of a book holds about as many.
const maxExcerpt = 300

type textArgs struct {
	query
	Query string `json:"query"`
}

type textResult struct {
	Total      int    `json:"total"`
	Texts      []text `json:"texts"`
	NextCursor string `json:"next_cursor,omitempty"`
	footer
}

// A text is a sign, a book or a named item.
type text struct {
	Kind string `json:"kind"` // Kind is "sign", "book" or "item".
	block
	// Text is the front of a sign, the first page of a book that matches, or an item's name.
	Text  string `json:"text"`
	Back  string `json:"back,omitempty"`
	Title string `json:"title,omitempty"`
	Page  int    `json:"page,omitempty"`
	// In is the id of the block, entity or player that has the book or item.
	In         string `json:"in,omitempty"`
	Player     string `json:"player,omitempty"`
	EnderChest bool   `json:"ender_chest,omitempty"`
}

func runFindText(ctx context.Context, env *toolbox.Env, args textArgs) (*textResult, error) {
	search := &textSearch{wanted: foldName(args.Query)}
	switch search.wanted {
	case "":
		return nil, proto.Errorf(proto.InvalidArguments, "Give a query: the words to look for, or * for every text.")
	case "*":
		search.wanted = ""
	}
	var err error
	if search.page, err = newPage[text](args.query, "text "+search.wanted); err != nil {
		return nil, err
	}
	dimension, files, err := env.FreshDimension(ctx, args.Dimension)
	if err != nil {
		return nil, err
	}
	coverage, err := eachHolder(ctx, env, dimension, search.page.area, search.visit, search.visitStorage)
	if err != nil {
		return nil, err
	}
	result := &textResult{Total: search.page.total, footer: footer{Damage: coverage.Damage, Files: files}}
	result.Texts, result.NextCursor = search.page.finishWithin(&wire.Budget{})
	if coverage.NoLand() {
		result.Note = noLand
	}
	if len(search.elsewhere) > 0 {
		result.Note = sentences(result.Note, fmt.Sprintf("Players outside this search also have such a book or item: %s.", search.elsewhere.list()))
	}
	return result, nil
}

// textSearch is the state of one run of find_text.
type textSearch struct {
	wanted    string // wanted is in the form that foldName returns.
	page      *page[text]
	elsewhere suggestions // It lists players outside the search, each with their dimension.
}

func (s *textSearch) matches(words string) bool {
	folded := foldName(words)
	return folded != "" && strings.Contains(folded, s.wanted)
}

func (s *textSearch) visit(holder index.Object) {
	data := holder.Data()
	frontLines, backLines := item.SignLines(data)
	if front, back := strings.Join(frontLines, "\n"), strings.Join(backLines, "\n"); s.matches(front) || s.matches(back) {
		sign := text{Kind: "sign", block: block{cmp.Or(holder.Block, holder.ID), holder.Pos}, Text: s.excerpt(front), Back: s.excerpt(back)}
		s.page.add(key{pos: holder.Pos}, sign)
	}
	s.addAll(s.inStacks(nil, item.HeldBy(data)), text{block: block{Pos: holder.Pos}, In: holder.ID}, tiebreakOf(holder, data))
}

func (s *textSearch) visitStorage(held storage) {
	if found := s.inStacks(nil, held.stacks); held.here {
		s.addAll(found, text{block: block{Pos: held.player.Pos}, In: "minecraft:player", Player: held.name(), EnderChest: held.enderChest}, held.tiebreak())
	} else if len(found) > 0 {
		s.elsewhere.add(fmt.Sprintf("%s (%s)", held.name(), held.player.Dimension))
	}
}

// addAll adds the books and items of one holder, which where describes.
func (s *textSearch) addAll(found []text, where text, tiebreak uint32) {
	for i, t := range found {
		t.Pos, t.In, t.Player, t.EnderChest = where.Pos, where.In, where.Player, where.EnderChest
		s.page.add(key{t.Pos, tiebreak + 1 + uint32(i)}, t)
	}
}

// inStacks appends the matching books and items, and those that are packed in them.
func (s *textSearch) inStacks(found []text, stacks []item.Stack) []text {
	for _, stack := range stacks {
		switch page := slices.IndexFunc(stack.Pages, s.matches); {
		case page >= 0 || len(stack.Pages) > 0 && s.matches(stack.Name):
			page = max(page, 0)
			found = append(found, text{Kind: "book", block: block{ID: stack.ID}, Text: s.excerpt(stack.Pages[page]), Title: shorten(stack.Name), Page: page + 1})
		case s.matches(stack.Name):
			found = append(found, text{Kind: "item", block: block{ID: stack.ID}, Text: s.excerpt(stack.Name)})
		}
		found = s.inStacks(found, stack.Contents)
	}
	return found
}

// excerpt returns a text whole if it is short, and otherwise the part around the match.
func (s *textSearch) excerpt(whole string) string {
	if len([]rune(whole)) <= maxExcerpt {
		return whole
	}
	characters := []rune(strings.Join(strings.Fields(whole), " "))
	before, _, found := strings.Cut(foldName(whole), s.wanted) // Folding keeps the number of characters.
	first := 0
	if found {
		first = max(0, min(len([]rune(before))-maxExcerpt/3, len(characters)-maxExcerpt))
	}
	end := min(first+maxExcerpt, len(characters))
	part := string(characters[first:end])
	if first > 0 {
		part = "…" + part
	}
	if end < len(characters) {
		part += "…"
	}
	return part
}
