package tracker_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/waygate/waygate/services/osrs-state/internal/plugin"
	"github.com/waygate/waygate/services/osrs-state/internal/report"
	"github.com/waygate/waygate/services/osrs-state/internal/tracker"
)

const bankKey = "account._.zezima.standard.part.bank"

// putBank writes behind the tracker's back.
func (r *rig) putBank(value string) {
	r.t.Helper()
	if _, err := r.bucket.PutString(r.t.Context(), bankKey, value); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) bank() report.Observation {
	return r.observe(plugin.PartBank, `{"available":true,"items":[{"id":995,"qty":5}]}`)
}

func TestDamagedRecordIsSkippedAndReplaced(t *testing.T) {
	r := newRig(t)
	r.send(r.state(1))
	const damaged = `{"version":1,"data":{"value":7}}`
	r.putBank(damaged)
	r.crash()
	if view, _ := r.find(); view.Bank != nil || view.State == nil {
		t.Errorf("got the bank %v and the state %v", view.Bank, view.State)
	}
	r.putBank(damaged) // a revision that the tracker does not know, as after a lost confirmation
	ack := r.send(r.bank())
	r.crash()
	if view, _ := r.find(); ack.Error != "" || view.Bank == nil {
		t.Errorf("got %+v, and the bank %v", ack, view.Bank)
	}
}

func TestNewerRecordIsRefusedAndLeftAlone(t *testing.T) {
	r := newRig(t)
	r.send(r.bank())
	const newer = `{"version":2,"data":[]}`
	r.putBank(newer)
	ack := r.send(r.bank())
	r.pass(time.Minute)
	_, forgetErr := r.Forget(t.Context(), "", "Zezima")
	_, openErr := tracker.Open(t.Context(), r.cfg)
	for what, refusal := range map[string]string{"a report": ack.Error, "forgetting": fmt.Sprint(forgetErr), "a start": fmt.Sprint(openErr)} {
		if !strings.Contains(refusal, "upgrade Waygate") {
			t.Errorf("%s got %q", what, refusal)
		}
	}
	if entry, err := r.bucket.Get(t.Context(), bankKey); err != nil || string(entry.Value()) != newer {
		t.Errorf("the record was replaced or removed: %v", err)
	}
}

func TestForgottenAccountCanComeBack(t *testing.T) {
	r := newRig(t)
	r.send(r.bank())
	r.pass(time.Minute)
	if _, err := r.Forget(t.Context(), "", "Zezima"); err != nil {
		t.Fatal(err)
	}
	ack := r.send(r.bank())
	r.crash()
	if view, _ := r.find(); ack.Error != "" || view.Bank == nil {
		t.Errorf("got %+v, and the bank %v", ack, view.Bank)
	}
}
