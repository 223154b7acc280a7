package world

import "testing"

func TestAStarStandsForAnyText(t *testing.T) {
	const id = "tfc:rock/raw/granite"
	for pattern, want := range map[string]bool{
		id: true, "*": true, "tfc:*granite": true, "*:rock*raw*": true, "**granite*": true,
		"": false, "granite": false, "*raw": false, "rock*": false, "*raw*rock*": false, "tfc:rock/raw/granite*granite": false,
	} {
		if MatchID(pattern, id) != want {
			t.Errorf("%q: want %t", pattern, want)
		}
	}
}
