package autoscale

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

func TestAnOverlapThatCannotBeReadIsNotTakenForGone(t *testing.T) {
	const period = 15 * time.Second
	const free, stopped, waits = "is free", "is stopped by right", "waits"
	named := func(name string) model.Ref { return model.NewRef("apps/v1", "Deployment", "shop", name) }
	left, right, third := named("left"), named("right"), named("third")
	var now time.Time

	type step func(*testing.T, Selections)
	read := func(ref model.Ref, sites ...Site) step {
		return func(_ *testing.T, s Selections) { s.Learn(ref, ref.Name, sites) }
	}
	// evaluate reads left, and checks what it may do.
	evaluate := func(want string, sites ...Site) step {
		return func(t *testing.T, s Selections) {
			s.Learn(left, left.Name, sites)
			got := free
			if !s.Comparable(left, sites, []model.Ref{left, right}, period, now) {
				got = waits
			} else if other := s.Overlap(left, sites); other != "" {
				got = "is stopped by " + other
			}
			if got != want {
				t.Errorf("at %s, left %s; want that it %s", now.Format(time.TimeOnly), got, want)
			}
		}
	}
	after := func(d time.Duration) step { return func(*testing.T, Selections) { now = now.Add(d) } }
	selecting := func(cluster, app string) Site {
		return Site{Cluster: cluster, Selector: "app=" + app, Pods: []corev1.Pod{{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": app}}}}}
	}
	east, west, eastFails := selecting("east", "web"), selecting("west", "web"), Site{Cluster: "east", Problem: "it fails"}
	var (
		same        = read(right, east)
		different   = read(right, selecting("east", "api"))
		noSelector  = read(right, Site{Cluster: "east", Problem: "it has no selector", NoSelector: true})
		absent      = read(right, Site{Cluster: "east", Problem: "it is not found", Absent: true})
		fails       = read(right, eastFails)
		failsInWest = read(right, Site{Cluster: "west", Problem: "it fails"})
		notReady    = read(right, Site{Cluster: "east", Problem: "the cluster is not Ready"})
		skipped     = func(_ *testing.T, s Selections) { s.Skip(right) }
		paused      = func(_ *testing.T, s Selections) { s.Pause(right) }

		isFree, isStopped, isWaiting = evaluate(free, east), evaluate(stopped, east), evaluate(waits, east)
		nearly, second               = after(period + selectorPatience - time.Second), after(time.Second)
	)
	for name, steps := range map[string][]step{
		"never looked at":                       {isWaiting, nearly, isWaiting, second, isFree, second, isFree},
		"the same pods":                         {same, isStopped},
		"other pods":                            {same, isStopped, different, isFree},
		"no selector":                           {same, isStopped, noSelector, isFree},
		"no such workload":                      {same, isStopped, absent, isFree},
		"paused":                                {same, isStopped, paused, isFree},
		"moved to another cluster":              {same, isStopped, failsInWest, isFree},
		"later reads fail":                      {same, fails, isStopped, nearly, nearly, fails, isStopped},
		"the cluster is no longer up":           {same, notReady, isStopped},
		"no longer placed":                      {same, skipped, isStopped},
		"other pods, then a failure":            {different, fails, isFree},
		"every read fails":                      {fails, isWaiting, nearly, fails, isWaiting, second, isFree, fails, isFree},
		"not placed":                            {skipped, isFree},
		"the cluster was never up":              {notReady, isWaiting, same, isStopped},
		"left's own read fails":                 {same, evaluate(stopped, east, west), evaluate(stopped, eastFails, west), evaluate(stopped, eastFails, west)},
		"and the rival is paused meanwhile":     {same, isStopped, paused, evaluate(free, eastFails, west)},
		"left's failures do not renew its wait": {fails, isWaiting, nearly, evaluate(free, eastFails), second, isFree},
		"each neighbour has its own wait":       {failsInWest, read(third, eastFails), isWaiting, nearly, second, isFree, fails, isWaiting},
		"and a new one once it has been read":   {fails, isWaiting, nearly, second, read(right, west), fails, isWaiting},
	} {
		t.Run(name, func(t *testing.T) {
			now = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)
			s := Selections{}
			for _, step := range steps {
				step(t, s)
			}
		})
	}
}
