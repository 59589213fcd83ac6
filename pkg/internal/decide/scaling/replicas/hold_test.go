package replicas

import "testing"

func TestOwnOutlastsTheStepsOfASleepsDrain(t *testing.T) {
	for name, c := range map[string]struct {
		count         int32
		heldBy, saved string
		want          int32
	}{
		"before the first step":        {5, "plan:night", "5", 5},
		"after a step":                 {3, "plan:night", "5", 5},
		"after the last":               {0, "plan:night", "5", 5},
		"a higher count is an edit":    {7, "plan:night", "5", 7},
		"a spoilt count":               {3, "plan:night", "five", 3},
		"a Watchdog goes in one write": {3, "guard,plan:night", "5", 3},
	} {
		if got := (Instance{Count: &c.count, HeldBy: c.heldBy, Saved: c.saved}).Own(9); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
