package store

import (
	"slices"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/account"
	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
)

// findMissingParts sets missingParts to the lost parts that have not been reported before. The head lists the
// stored parts, so a loss is noticed even if the hub has dropped the key.
func (s *Saved) findMissingParts() {
	a := s.Account
	s.missingParts = slices.DeleteFunc(s.missingParts, func(part plugin.Part) bool { return slices.Contains(a.Loss.Parts, part) })
	records := a.Records()
	for part := range a.Checked {
		switch record := records[part]; {
		case record == nil:
			delete(a.Checked, part)
			// A part without a stamp was still waiting to be stored, and the link sends it again.
			// The heads of earlier releases have no stamps at all.
			if _, stored := s.stamps[part]; !stored && s.stamps != nil {
				continue
			}
		case record.Stamped().At.Before(s.stamps[part]): // An older copy has replaced a damaged one.
			a.Checked[part] = record.Stamped().At
		default:
			continue
		}
		s.missingParts = append(s.missingParts, part)
	}
	slices.Sort(s.missingParts)
	s.missingParts = slices.Compact(s.missingParts)
}

// TakeLoss returns what is lost that was not known to be, and adds it to the account's Loss.
// Call it once, after LoadHistory.
func (s *Saved) TakeLoss(now time.Time) (lost account.Loss, found bool) {
	lost = account.Loss{At: now, Parts: s.missingParts, Days: max(s.daysStored-s.daysRead, s.daysDamaged-s.Account.Loss.Days, 0)}
	if len(lost.Parts) == 0 && lost.Days == 0 && !s.HeadDamaged {
		return lost, false
	}
	s.Account = new(*s.Account) // Readers may be using the original, so this changes a copy.
	s.Account.Loss = s.Account.LossWith(lost)
	return lost, true
}
