package players

import "testing"

func FuzzNoRankIsNegative(f *testing.F) {
	f.Add([]byte(`{"skills":[{"name":"Attack","rank":-1,"level":1,"xp":-1}],"activities":[{"name":"Zulrah","rank":-1,"score":5}]}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		standing, _, _ := decodeStanding(body)
		for _, skill := range standing.Skills {
			if skill.Rank < 0 {
				t.Errorf("got %+v", skill)
			}
		}
		for _, activity := range standing.Activities {
			if activity.Rank < 0 || activity.Score <= 0 {
				t.Errorf("got %+v", activity)
			}
		}
	})
}

func TestABadRowIsSkipped(t *testing.T) {
	standing, skipped, err := decodeStanding([]byte(`{"skills":[{"name":"Attack","xp":5},{"name":"Magic","xp":"?"}],"activities":[null,{"name":"Zulrah","score":1}]}`))
	if err != nil || skipped != 2 || len(standing.Skills) != 1 || len(standing.Activities) != 1 {
		t.Errorf("got %+v, %d skipped, %v", standing, skipped, err)
	}
}
