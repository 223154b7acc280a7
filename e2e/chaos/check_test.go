package chaos

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/waygate/waygate/proto"
)

const recoveryTarget = 5 * time.Second

// A check returns each way in which a record breaks one promise.
type check func(record) (breaches []string)

// safety holds on any machine, however slow.
var safety = map[string]check{
	"nothing acknowledged is lost":           lost,
	"no write runs twice":                    repeated,
	"a refused write does not run":           ranThoughRefused,
	"no write is sent after its deadline":    late,
	"no call hangs":                          hangs,
	"no call gets another caller's response": crossed,
}

// punctuality needs a machine that keeps up.
var punctuality = map[string]check{
	"only what needs the broken part fails": collateral,
	"everything recovers in time":           slowToRecover,
}

func (op operation) String() string {
	return fmt.Sprintf("%s %s, begun at %s, ended as %s after %s: %.300s",
		op.lane, op.id, op.start.Format("15:04:05.000"), op.outcome, op.end.Sub(op.start).Round(time.Millisecond), op.answer)
}

func (r record) where(breaks func(operation) bool) (breaches []string) {
	for _, op := range r.operations {
		if breaks(op) {
			breaches = append(breaches, op.String())
		}
	}
	return breaches
}

func lost(r record) []string {
	breaches := r.where(func(op operation) bool { return op.write && op.outcome == succeeded && len(r.effects[op.id]) == 0 })
	for fact := range r.acknowledged {
		if !r.kept[fact] {
			breaches = append(breaches, fact)
		}
	}
	return breaches
}

func repeated(r record) []string {
	return r.where(func(op operation) bool { return len(r.effects[op.id]) > 1 })
}

func ranThoughRefused(r record) []string {
	nothingDone := []proto.Code{proto.Unavailable, proto.Busy, proto.DeadlineExceeded, proto.Canceled}
	return r.where(func(op operation) bool {
		return slices.Contains(nothingDone, proto.Code(op.outcome)) && len(r.effects[op.id]) > 0
	})
}

func late(r record) []string {
	return r.where(func(op operation) bool {
		return !op.deadline.IsZero() && slices.ContainsFunc(r.effects[op.id], op.deadline.Before)
	})
}

func hangs(r record) []string {
	return r.where(func(op operation) bool { return op.outcome == hung })
}

func crossed(r record) []string {
	return r.where(func(op operation) bool { return op.outcome == succeeded && !strings.Contains(op.answer, op.want) })
}

// collateral finds failures that no outage explains: in another game, or after the recovery.
func collateral(r record) []string {
	return r.where(func(op operation) bool {
		return op.outcome != succeeded && op.outcome != abandoned && !slices.ContainsFunc(r.outages, func(o outage) bool {
			return slices.Contains(o.affected, op.lane) && op.end.After(o.start) && op.start.Before(o.recovered)
		})
	})
}

func slowToRecover(r record) (breaches []string) {
	for _, o := range r.outages {
		if o.recovery() > recoveryTarget {
			breaches = append(breaches, fmt.Sprintf("%s at %s: %s", o, o.start.Format(time.TimeOnly), o.ending()))
		}
	}
	return breaches
}

func (r record) hold(t *testing.T, checks map[string]check) {
	t.Helper()
	const shown = 12
	for promise, check := range checks {
		if breaches := check(r); len(breaches) > 0 {
			t.Errorf("%q is broken %d times:\n%s", promise, len(breaches), strings.Join(breaches[:min(shown, len(breaches))], "\n"))
		}
	}
}

// cleanRecord has a write that worked, one that an outage refused, and a stored token.
func cleanRecord() record {
	at := func(second int) time.Time { return time.Unix(int64(second), 0) }
	return record{
		operations: []operation{
			{lane: "survival", id: "1", start: at(1), end: at(2), outcome: succeeded, answer: "ran 1", want: "ran 1", write: true, deadline: at(3)},
			{lane: "survival", id: "2", start: at(11), end: at(12), outcome: string(proto.Unavailable), write: true},
		},
		outages:      []outage{{affected: []string{"survival"}, start: at(10), healed: at(13), recovered: at(18)}},
		effects:      map[string][]time.Time{"1": {at(2)}},
		acknowledged: map[string]bool{"token": true},
		kept:         map[string]bool{"token": true},
	}
}

func TestEachCheckFindsItsBreachAndNoOther(t *testing.T) {
	all := maps.Clone(safety)
	maps.Copy(all, punctuality)
	cleanRecord().hold(t, all)

	untried := maps.Clone(all)
	for _, c := range []struct {
		breaks string
		doctor func(*record)
	}{
		{"nothing acknowledged is lost", func(r *record) { clear(r.kept) }},
		{"nothing acknowledged is lost", func(r *record) { clear(r.effects) }},
		{"no write runs twice", func(r *record) { r.effects["1"] = slices.Repeat(r.effects["1"], 2) }},
		{"a refused write does not run", func(r *record) { r.effects["2"] = r.effects["1"] }},
		{"no write is sent after its deadline", func(r *record) { r.operations[0].deadline = r.operations[0].start }},
		{"no call hangs", func(r *record) { r.operations[1].outcome = hung }},
		{"no call gets another caller's response", func(r *record) { r.operations[0].answer = "ran 2" }},
		{"only what needs the broken part fails", func(r *record) { r.operations[1].lane = "creative" }},
		{"only what needs the broken part fails", func(r *record) { r.operations[1].start = time.Unix(19, 0) }},
		{"everything recovers in time", func(r *record) { r.outages[0].healed = time.Unix(12, 0) }},
		{"everything recovers in time", func(r *record) { r.outages[0].healed, r.outages[0].election = time.Unix(10, 0), 2*time.Second }},
	} {
		delete(untried, c.breaks)
		doctored := cleanRecord()
		c.doctor(&doctored)
		for promise, check := range all {
			if breaches := check(doctored); (len(breaches) > 0) != (promise == c.breaks) {
				t.Errorf("in a record that breaks %q, the check %q finds %q", c.breaks, promise, breaches)
			}
		}
	}
	for promise := range untried {
		t.Errorf("no doctored record breaks %q", promise)
	}
}
