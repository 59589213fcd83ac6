package windows

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestAdvance(t *testing.T) {
	var none replicas.Limit
	sleep := replicas.Limit{Plan: "hours", Window: "night", Sleep: true}
	low, high := replicas.Limit{Plan: "hours", Window: "low", Min: 2, Max: 5}, replicas.Limit{Plan: "hours", Window: "high", Min: 10, Max: 50}
	for name, c := range map[string]struct {
		from, to replicas.Limit
		// middle is how level 1 is doing.
		middle Progress
		// want has the bounds of levels 0, 1 and 2 after each pass.
		want  []string
		waits map[int32]model.Wait
	}{
		"a sleep goes down": {from: none, to: sleep, want: []string{"no bounds|no bounds|asleep", "no bounds|asleep|asleep", "asleep|asleep|asleep"}},
		"waking goes up":    {from: sleep, to: none, want: []string{"no bounds|asleep|asleep", "no bounds|no bounds|asleep", "no bounds|no bounds|no bounds"}},
		"an increase waits for readiness": {
			from: low, to: high, middle: Progress{Growing: model.Waitf("Pods", "api is not ready")},
			want: []string{"10 to 50|2 to 5|2 to 5", "10 to 50|10 to 50|2 to 5"}, waits: map[int32]model.Wait{2: model.Waitf(ReasonLevelOrder, "level 1 goes first: api is not ready")},
		},
		"a decrease waits for pods to go": {
			from: high, to: low, middle: Progress{Shrinking: model.Waitf("Pods", "api has pods")},
			want: []string{"10 to 50|10 to 50|2 to 5", "10 to 50|2 to 5|2 to 5"}, waits: map[int32]model.Wait{0: model.Waitf(ReasonLevelOrder, "level 1 goes first: api has pods")},
		},
		"a decrease does not wait for readiness": {
			from: low, to: sleep, middle: Progress{Growing: model.Waitf("Pods", "api is not ready")}, want: []string{"2 to 5|2 to 5|asleep", "2 to 5|asleep|asleep", "asleep|asleep|asleep"},
		},
		"a floor goes up before a ceiling comes down": {from: none, to: low, want: []string{
			"at least 2|no bounds|no bounds", "at least 2|at least 2|no bounds", "at least 2|at least 2|2 to 5", "at least 2|2 to 5|2 to 5", "2 to 5|2 to 5|2 to 5",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			plan := planOf("windows: []")
			// A level that is new takes the bounds of another.
			plan.Status.Levels, _ = Advance(plan, "", []int32{0}, c.from, nil, nil)
			var got []string
			waits := map[int32]model.Wait{}
			for range 10 {
				plan.Status.Levels, waits = Advance(plan, "", []int32{0, 1, 2}, c.to, nil, func(level int32) Progress { return map[int32]Progress{1: c.middle}[level] })
				var bounds []string
				for _, level := range plan.Status.Levels {
					bounds = append(bounds, limitOf(plan, level.Window, level.Bounds).Bounds())
				}
				if line := strings.Join(bounds, "|"); got == nil || got[len(got)-1] != line {
					got = append(got, line)
				}
			}
			if len(waits) == 0 {
				waits = nil
			}
			if diff := cmp.Diff(c.want, got) + cmp.Diff(c.waits, waits); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAutoLeadAddsUpTheSlowestOfEachLevel(t *testing.T) {
	targets := build.YAML[[]scalingv1alpha1.TargetStatus](`[
		{level: 0, base: 1, timeToReady: 10s}, {level: 0, base: 1, timeToReady: 40s}, {level: 1, base: 1},
		{level: 2, kind: CronJob}, {base: 1, timeToReady: 1h}]`)
	if got, want := AutoLead(targets), (40+120)*time.Second*5/4+5*time.Second; got != want {
		t.Errorf("got %s, and want %s", got, want)
	}
}

func TestResolve(t *testing.T) {
	plan := func(name string, priority int32, levels string) Plan {
		p := build.YAML[Plan]("status: {targets: [{apiVersion: apps/v1, kind: Deployment, name: web, level: 0}], levels: [" + levels + "]}")
		p.Name, p.Namespace, p.Spec.Priority = name, "shop", priority
		return p
	}
	const floor, sleep, local = "{window: day, minReplicas: 3}", "{window: night, sleep: true}", "{cluster: east, window: lunch, minReplicas: 6}"
	deleted := plan("a", 0, sleep)
	deleted.DeletionTimestamp = &metav1.Time{}
	unlisted := func(ready string) Plan {
		p := planOf("windows: []")
		p.Generation, p.Status = 2, build.YAML[scalingv1alpha1.ScalingPlanStatus]("{levels: ["+sleep+"], conditions: [{type: Ready, "+ready+"}]}")
		return *p
	}
	for name, c := range map[string]struct {
		plans       []Plan
		fleet, east string
	}{
		"the higher priority":                  {[]Plan{plan("a", 0, sleep), plan("b", 1, floor)}, "day", ""},
		"then the first by name":               {[]Plan{plan("b", 0, floor), plan("a", 0, sleep)}, "night", "night"},
		"a plan with nothing open yields":      {[]Plan{plan("a", 9, "{level: 0}"), plan("b", 0, floor)}, "day", ""},
		"a deleted plan lets go":               {[]Plan{deleted}, "", ""},
		"a cluster's window beside the floor":  {[]Plan{plan("a", 1, floor), plan("b", 0, local)}, "day", "lunch"},
		"a better plan's sleep beats it":       {[]Plan{plan("a", 1, sleep), plan("b", 0, local)}, "night", "night"},
		"it beats a lesser plan's sleep":       {[]Plan{plan("a", 0, sleep), plan("b", 1, local)}, "night", "lunch"},
		"a new workload sleeps at once":        {[]Plan{unlisted("observedGeneration: 2")}, "night", "night"},
		"but not by an edit that is unchecked": {[]Plan{unlisted("observedGeneration: 1")}, "", ""},
		"nor by an invalid plan":               {[]Plan{unlisted("observedGeneration: 2, reason: InvalidSpec")}, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			limits := Resolve(c.plans, build.Object("{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}}"))
			if fleet, east := limits.Fleet().Window, limits.In("east").Window; fleet != c.fleet || east != c.east {
				t.Errorf("the fleet has %q and east %q; want %q and %q", fleet, east, c.fleet, c.east)
			}
		})
	}
}
