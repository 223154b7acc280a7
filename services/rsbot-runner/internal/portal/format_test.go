package portal

import (
	"testing"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

func FuzzAnAmountSurvivesItsForm(f *testing.F) {
	f.Add("999999.999999")
	f.Fuzz(func(t *testing.T, text string) {
		money, err := avatar.ParseMoney("It", text)
		if err != nil {
			return
		}
		if again, err := avatar.ParseMoney("It", amount(money)); again != money || err != nil {
			t.Errorf("%q is %d, which is shown as %s and read back as %d, %v", text, money, amount(money), again, err)
		}
	})
}
