package account

import (
	"fmt"
	"slices"
	"time"

	"github.com/waygate/waygate/internal/times"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// Loss is what damage to the hub's storage has taken from an account.
type Loss struct {
	At    time.Time     `json:"at"` // It is when the latest damage was found.
	Parts []plugin.Part `json:"parts,omitempty"`
	Days  int           `json:"days,omitzero"` // It counts the lost days of history.
}

// LostParts returns the parts in Loss that have not been read again since.
func (a *Account) LostParts() []plugin.Part {
	return slices.DeleteFunc(slices.Clone(a.Loss.Parts), func(part plugin.Part) bool { return !a.Checked[part].Before(a.Loss.At) })
}

// LossWith returns the account's Loss after some further damage.
func (a *Account) LossWith(more Loss) Loss {
	parts := slices.Concat(a.LostParts(), more.Parts)
	slices.Sort(parts)
	return Loss{At: more.At, Parts: slices.Compact(parts), Days: a.Loss.Days + more.Days}
}

// joinLoss adds up the losses of two accounts that are being joined, so that a rename hides none.
func joinLoss(a, b *Account) Loss {
	if b.Loss.At.IsZero() {
		return a.Loss
	}
	return a.LossWith(Loss{At: times.Later(a.Loss.At, b.Loss.At), Parts: b.LostParts(), Days: b.Loss.Days})
}

// lossNote names the parts that are still lost, or returns "".
func (a *Account) lossNote() string {
	lost := a.LostParts()
	if len(lost) == 0 {
		return ""
	}
	return fmt.Sprintf("Damage to the hub's storage has lost the newest copy of these parts: %s. "+
		"Log in, and open the bank and the collection log, to have them read again.", lost)
}
