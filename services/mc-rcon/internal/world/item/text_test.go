package item

import (
	"testing"

	"github.com/waygate/waygate/services/mc-rcon/internal/world/nbt"
)

func TestPlainReadsEveryForm(t *testing.T) {
	for stored, want := range map[string]string{
		`§6Old §lname`: "Old name",
		`"Quoted"`:     "Quoted",
		`42`:           "42",
		`[64]`:         "[64]",
		`["a",["b"]]`:  "ab",
		`[Kim] {sword`: "[Kim] {sword",
		`{"text":""}`:  "",
		`{"text":"","extra":[{"text":"Ex","bold":true},"cali",["b","\u00fcr"]]}`: "Excalibür",
		`{"translate":"filled_map.monument"}`:                                    "filled_map.monument",
		`{"translate":"pack.sword","fallback":"Sword"}`:                          "Sword",
		`{"text":{"text":"odd"},"fallback":[]}`:                                  "odd",
	} {
		if got := PlainText(nbt.String(stored)); got != want {
			t.Errorf("%s: got %q, want %q", stored, got, want)
		}
	}
	mixedList := []tags{{"": "Ex"}, {"text": "cali", "extra": nbt.List(nbt.String("b"), nbt.String("ur"))}}
	for _, stored := range []tags{{"text": "", "extra": mixedList}, {"translate": "pack.sword", "fallback": "Excalibur"}} {
		if got := PlainText(stored.Compound().Value()); got != "Excalibur" {
			t.Errorf("%v: got %q", stored, got)
		}
	}
	if got := PlainText(nbt.Value{}); got != "" {
		t.Errorf("a missing tag: got %q", got)
	}
}
