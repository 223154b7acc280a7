package avatar

import "testing"

func TestAmountsAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]Money{"5": 5_000_000, "$2.50": 2_500_000, "2,5": 2_500_000, ".075": 75_000, "0": 0} {
		if got, err := ParseMoney("It", text); got != want || err != nil {
			t.Errorf("%q gave %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "$", ".", "-1", "1,000", "1e3", "NaN", "five", "99999999999999999999"} {
		if got, err := ParseMoney("It", text); err == nil {
			t.Errorf("%q gave %d", text, got)
		}
	}
}
