package windows

import (
	"testing"
	"time"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

func TestALevelThatIsPartlyReadyTimesOut(t *testing.T) {
	for name, c := range map[string]struct {
		after       time.Duration
		down, wakes bool
	}{
		"not yet":           {ReadyTimeout - time.Second, false, false},
		"on time":           {ReadyTimeout, false, true},
		"with no ready pod": {time.Hour, true, false},
	} {
		plan, morning := planOf("windows: []"), time.Date(2027, 1, 4, 6, 0, 0, 0, time.UTC)
		plan.Status.Levels = []scalingv1alpha1.LevelStatus{{Window: "night", Bounds: scalingv1alpha1.Bounds{Sleep: true}}}
		SetSince(nil, plan.Status.Levels, morning.Add(-8*time.Hour))
		for _, now := range []time.Time{morning, morning.Add(time.Minute), morning.Add(c.after)} {
			next, _ := Advance(plan, "", []int32{0, 1}, replicas.Limit{}, nil, func(level int32) Progress {
				return TimeOut(plan, "", level, Progress{Growing: model.Waitf("Pods", "db is not ready"), Down: c.down}, now)
			})
			SetSince(plan.Status.Levels, next, now)
			plan.Status.Levels = next
		}
		if woke := !plan.Status.Levels[1].Sleep; woke != c.wakes {
			t.Errorf("%s: the upper level is awake: %t", name, woke)
		}
	}
}
