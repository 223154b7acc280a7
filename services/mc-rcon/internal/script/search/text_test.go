package search

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox/toolboxtest"
	"github.com/waygate/waygate/services/mc-rcon/internal/world"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
	"github.com/waygate/waygate/services/mc-rcon/internal/world/worldtest"
)

func lines(texts ...string) nbt.Value {
	var list nbt.ListBuilder
	for _, text := range texts {
		list.Add(nbt.String(text))
	}
	return list.Value()
}

func TestTextIsFoundOnSignsInBooksAndInNames(t *testing.T) {
	t.Parallel()
	diary := withComponents("written_book", tags{"minecraft:written_book_content": tags{
		"title": tags{"raw": "Diary"}, "pages": []tags{{"raw": "Day one"}, {"raw": tags{"text": "The iron ", "extra": lines("farm works")}}},
	}})
	notes := tags{"id": "minecraft:writable_book", "Count": 1, "tag": tags{"pages": lines(strings.Repeat("é ", 400) + "secret base" + strings.Repeat(" x", 400))}}
	key := withComponents("tripwire_hook", tags{"minecraft:custom_name": "Iron Farm key"})
	dir := worldtest.New(t, worldtest.Full(0, 0).
		Block(1, 0, 0, "minecraft:oak_sign").
		BlockEntity(1, 0, 0, "minecraft:sign", tags{"front_text": tags{"messages": lines("Iron", "farm", "", "")}, "back_text": tags{"messages": lines(`{"text":"Keep out"}`, `""`)}}).
		BlockEntity(2, 0, 0, "Sign", tags{"Text1": `{"text":"§cOld shop"}`, "Text2": "null"}).
		BlockEntity(3, 0, 0, "minecraft:lectern", tags{"Book": diary}).
		BlockEntity(4, 0, 0, "minecraft:chest", tags{"Items": []tags{notes, withComponents("bundle", tags{"minecraft:bundle_contents": []tags{key}})}}))
	writePlayer(t, filepath.Join(dir, "playerdata", kim+".dat"), tags{"Dimension": world.Overworld, "Pos": position(5, 0, 0), "Inventory": nbt.List(), "EnderItems": []tags{key}})
	writePlayer(t, filepath.Join(dir, "playerdata", lee+".dat"), tags{"Dimension": world.Nether, "Pos": position(5, 0, 0), "Inventory": []tags{key}})
	c := toolboxtest.New(t, dir)
	find := func(query string) textResult {
		return toolboxtest.Run[textResult](c, "find_text", `{"query":"`+query+`"}`)
	}

	const sign = `{"kind":"sign","id":"minecraft:oak_sign","x":1,"y":0,"z":0,"text":"Iron\nfarm","back":"Keep out"}`
	for query, want := range map[string]string{
		"IRON  farm": sign + `,{"kind":"book","id":"minecraft:written_book","x":3,"y":0,"z":0,"text":"The iron farm works","title":"Diary","page":2,"in":"minecraft:lectern"},` +
			`{"kind":"item","id":"minecraft:tripwire_hook","x":4,"y":0,"z":0,"text":"Iron Farm key","in":"minecraft:chest"},` +
			`{"kind":"item","id":"minecraft:tripwire_hook","x":5,"y":0,"z":0,"text":"Iron Farm key","in":"minecraft:player","player":"` + kim + `","ender_chest":true}`,
		"keep out": sign,
		"shop":     `{"kind":"sign","id":"minecraft:sign","x":2,"y":0,"z":0,"text":"Old shop"}`,
		"diary":    `{"kind":"book","id":"minecraft:written_book","x":3,"y":0,"z":0,"text":"Day one","title":"Diary","page":1,"in":"minecraft:lectern"}`,
		"text":     ``,
	} {
		if got := asJSON(find(query).Texts); got != "["+want+"]" {
			t.Errorf("%s: got %s", query, got)
		}
	}
	if got := find("secret").Texts[0].Text; !strings.Contains(got, "é secret base x") || len([]rune(got)) != maxExcerpt+2 {
		t.Errorf("the excerpt is %q", got)
	}
	if got := find("*"); got.Total != 6 || !strings.Contains(got.Note, lee+" (minecraft:the_nether)") {
		t.Errorf("got %+v", got)
	}
	c.Fails("find_text", `{"query":" "}`, proto.InvalidArguments, "query")
}
