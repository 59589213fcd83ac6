package gates

import (
	"slices"
	"testing"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

func TestOnlyTheTailThatHasWaitedGoes(t *testing.T) {
	since := func(minutes time.Duration) Progress {
		return Progress{Began: noon.Add(-minutes * time.Minute)}
	}
	failing := func(minutes time.Duration) Progress {
		return Progress{Began: since(minutes).Began, Failure: "it is down"}
	}
	for name, c := range map[string]struct {
		order Order
		// pods are 3 to 6, of a set of 7 that is to keep 3 after an hour.
		pods    [4]Progress
		want    int32
		givenUp []string
		waits   []model.Reason
	}{
		"all have waited":               {Order{}, [4]Progress{since(60), since(60), since(60), since(60)}, 3, nil, nil},
		"a gap stops the walk":          {Order{}, [4]Progress{since(90), since(59), since(90), since(90)}, 5, nil, []model.Reason{replicas.WaitDrain}},
		"so does a failure":             {Order{}, [4]Progress{since(90), failing(999), since(90), since(90)}, 5, nil, []model.Reason{replicas.WaitPod}},
		"one further down is named":     {Order{}, [4]Progress{failing(1), since(1), since(1), since(1)}, 7, nil, []model.Reason{replicas.WaitDrain, replicas.WaitPod}},
		"a timeout gives it up":         {Order{GiveUp: 2 * time.Hour}, [4]Progress{since(90), failing(120), since(90), since(90)}, 3, []string{"db-4"}, nil},
		"but never before the delay":    {Order{GiveUp: time.Minute}, [4]Progress{since(90), failing(59), since(90), since(90)}, 5, nil, []model.Reason{replicas.WaitPod}},
		"a hook takes all pods or none": {Order{Hook: true}, [4]Progress{since(0), failing(0), since(0), since(0)}, 7, nil, []model.Reason{replicas.WaitPod}},
	} {
		c.order.Name, c.order.Count, c.order.Keep, c.order.Delay = "db", 7, 3, time.Hour
		v := c.order.Judge(map[int32]Progress{3: c.pods[0], 4: c.pods[1], 5: c.pods[2], 6: c.pods[3]}, noon)
		var waits []model.Reason
		for _, wait := range v.Waits {
			waits = append(waits, wait.Reason)
		}
		if v.Count != c.want || !slices.Equal(v.GivenUp, c.givenUp) || !slices.Equal(waits, c.waits) {
			t.Errorf("%s: got %+v", name, v)
		}
	}
}
