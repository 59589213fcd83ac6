package watchdog

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"pgregory.net/rapid"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
	"github.com/tideway-io/tideway/pkg/internal/model/build/property"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

func named(name string) scalingv1alpha1.WorkloadReference {
	return scalingv1alpha1.WorkloadReference{APIVersion: "apps/v1", Kind: "Deployment", Name: name}
}

func TestLevels(t *testing.T) {
	w := &scalingv1alpha1.Watchdog{Spec: build.YAML[scalingv1alpha1.WatchdogSpec](`{readyTimeout: 100s, dependentResourceInfos: [
		{ref: {apiVersion: apps/v1, kind: Deployment, name: a}, scaleDown: {level: 0}, scaleUp: {level: 7, initialDelay: 45s}},
		{ref: {apiVersion: apps/v1, kind: Deployment, name: b}, scaleDown: {level: 5, initialDelay: 10s}, scaleUp: {level: 0}}]}`)}
	up, leaving, down := Sighting{Running: true, Serving: true}, Sighting{Marked: true, Serving: true, Starting: true}, Sighting{Marked: true, Starting: true}
	starting, missing := Sighting{Running: true, Starting: true}, Sighting{Missing: true}
	type step struct {
		at      int
		verdict Verdict
		a, b    Sighting
		// want is the state, what is held, and a "!" for each thing that is overdue.
		want string
	}
	stopped := []step{{0, Failing, up, up, "Stopping a"}, {1, Failing, down, up, "Stopping a"}, {11, Failing, down, up, "Stopping ab"}, {12, Failing, down, down, "Stopped ab"}}
	for name, steps := range map[string][]step{
		"nothing is known":             {{0, Unknown, up, up, "Watching "}, {0, Passing, Sighting{}, up, "Watching "}},
		"a level waits for the pods":   {{0, Failing, up, up, "Stopping a"}, {99, Unknown, leaving, up, "Stopping a"}},
		"but not for ever":             {{0, Failing, up, up, "Stopping a"}, {100, Failing, leaving, up, "Stopping a!"}, {110, Failing, leaving, up, "Stopping ab"}},
		"nor for a count that sticks":  {{0, Failing, up, up, "Stopping a"}, {30, Failing, up, up, "Stopping a!"}, {40, Failing, up, down, "Stopped ab!"}, {41, Failing, down, down, "Stopped ab"}},
		"nor for one that is missing":  {{0, Failing, missing, up, "Stopping a"}, {10, Failing, missing, up, "Stopping ab"}},
		"no delay with nothing to do":  {{0, Failing, Sighting{}, Sighting{}, "Stopped ab"}, {1, Passing, Sighting{}, Sighting{}, "Watching "}},
		"a recovery ends the descent":  {{0, Failing, up, up, "Stopping a"}, {5, Passing, down, up, "Restoring a"}, {50, Passing, down, up, "Restoring "}},
		"an outage of the probe holds": append(stopped[:4:4], step{999, Unknown, down, down, "Stopped ab"}),
		"restoring waits for readiness": append(stopped[:4:4], step{20, Passing, down, down, "Restoring a"}, step{500, Passing, down, starting, "Restoring a!"},
			step{501, Passing, down, up, "Restoring a"}, step{546, Passing, down, up, "Restoring "}, step{547, Passing, up, up, "Watching "}),
		"and for what is required": append(stopped[:4:4], step{20, Passing, down, missing, "Restoring a"}, step{999, Passing, down, missing, "Restoring a"}),
		"off frees all at once":    append(stopped[:4:4], step{20, Off, down, down, "Watching "}),
	} {
		var status scalingv1alpha1.ClusterStatus
		for _, s := range steps {
			out := Advance(Input{Watchdog: w, Status: status, Verdict: s.verdict, Now: second(s.at), Sightings: map[model.Ref]Sighting{
				targets.Named(w, named("a")): s.a, targets.Named(w, named("b")): s.b,
			}})
			got := string(out.Status.State) + " "
			for _, held := range out.Status.Held {
				got += held.Name
			}
			if status, got = out.Status, got+strings.Repeat("!", len(out.Overdue)); got != s.want {
				t.Errorf("%s, at %d s: got %q, want %q", name, s.at, got, s.want)
			}
		}
	}
}

// pods is a dependent in one cluster, with the writer's part played by replicas.Instance.
type pods struct {
	replicas.Instance
	own, ready int32
}

func (p *pods) write(by []string) {
	wanted := p.Own(-1)
	held, annotations := p.Hold(wanted, by)
	if p.Count = &wanted; held {
		p.Count = new(int32(0))
	}
	for key, field := range map[string]*string{replicas.HeldByAnnotation: &p.HeldBy, replicas.SavedAnnotation: &p.Saved} {
		if value, set := annotations[key]; set {
			*field = ptr.Deref(value, "")
		}
	}
}

func TestAnyHistoryKeepsTheOrderAndTheCounts(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		w := &scalingv1alpha1.Watchdog{ObjectMeta: metav1.ObjectMeta{Name: "guard"}, Spec: scalingv1alpha1.WatchdogSpec{ReadyTimeout: &metav1.Duration{Duration: 999 * time.Hour}}}
		w.Status.Clusters = make([]scalingv1alpha1.ClusterStatus, 1)
		step := rapid.Custom(func(t *rapid.T) scalingv1alpha1.Step {
			return scalingv1alpha1.Step{
				Level: rapid.Int32Range(0, 2).Draw(t, "level"), Timeout: w.Spec.ReadyTimeout,
				InitialDelay: &metav1.Duration{Duration: time.Duration(rapid.IntRange(0, 2).Draw(t, "delay")) * time.Second},
			}
		})
		world := make([]pods, 4)
		for i := range world {
			count := rapid.Int32Range(0, 3).Draw(t, "count")
			world[i] = pods{replicas.Instance{Count: &count}, count, count}
			w.Spec.Dependents = append(w.Spec.Dependents, scalingv1alpha1.Dependent{Ref: named(fmt.Sprint(i)), ScaleDown: step.Draw(t, "down"), ScaleUp: step.Draw(t, "up")})
		}
		refs, now := targets.Dependents(w), noon
		advance := func(verdict Verdict) {
			now = now.Add(time.Second)
			in := Input{Watchdog: w, Status: w.Status.Clusters[0], Verdict: verdict, Sightings: map[model.Ref]Sighting{}, Now: now}
			for i, p := range world {
				var s Sighting
				s.Add(w.Name, p.Instance, p.ready, true)
				in.Sightings[refs[i]] = s
			}
			w.Status.Clusters[0] = Advance(in).Status
			for i, d := range w.Spec.Dependents {
				was, is := lists(w, in.Status.Held, refs[i]), Holds(w, refs[i], "")
				for j, lower := range w.Spec.Dependents {
					// What was found done when its level passed may have changed since, so only that moment is checked.
					passed := in.Status.Level != nil && (in.Status.State == scalingv1alpha1.Stopping) == is
					if !was && is && lower.ScaleDown.Level < d.ScaleDown.Level && (!Holds(w, refs[j], "") || world[j].ready > 0) {
						t.Fatalf("%d is stopped before %d", i, j)
					}
					if was && !is && lower.ScaleUp.Level < d.ScaleUp.Level && (Holds(w, refs[j], "") || passed && world[j].own > 0 && world[j].ready == 0 && world[j].HeldBy != "") {
						t.Fatalf("%d is started before %d", i, j)
					}
				}
			}
		}
		write := func(i int) { world[i].write(map[bool][]string{true: {w.Name}}[Holds(w, refs[i], "")]) }
		one := rapid.IntRange(0, len(world)-1)
		t.Repeat(map[string]func(*rapid.T){
			"a pass":          func(t *rapid.T) { advance(rapid.SampledFrom([]Verdict{Unknown, Passing, Failing}).Draw(t, "verdict")) },
			"the writer acts": func(t *rapid.T) { write(one.Draw(t, "i")) },
			"the pods follow": func(t *rapid.T) { p := &world[one.Draw(t, "i")]; p.ready = *p.Count },
			"a verdict lasts": func(t *rapid.T) {
				verdict := rapid.SampledFrom([]Verdict{Passing, Failing}).Draw(t, "verdict")
				for range 20 {
					advance(verdict)
					for i := range world {
						write(i)
						world[i].ready = *world[i].Count
					}
				}
				for i, p := range world {
					if want := map[Verdict]int32{Passing: p.own}[verdict]; *p.Count != want || verdict == Passing && p.HeldBy != "" {
						t.Fatalf("%d ends at %d, held by %q, and should have %d", i, *p.Count, p.HeldBy, want)
					}
				}
			},
		})
	})
}

func TestCheck(t *testing.T) {
	of := func(name, dependsOn string, dependents ...string) scalingv1alpha1.Watchdog {
		w := scalingv1alpha1.Watchdog{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: scalingv1alpha1.WatchdogSpec{DependsOn: new(named(dependsOn))}}
		for _, dependent := range dependents {
			w.Spec.Dependents = append(w.Spec.Dependents, scalingv1alpha1.Dependent{Ref: named(dependent)})
		}
		return w
	}
	all := []scalingv1alpha1.Watchdog{
		of("chain", "a", "b"), of("ring1", "b", "c"), of("ring2", "c", "d"), of("ring3", "d", "e", "b"), of("self", "x", "x"), of("twice", "y", "z", "z"),
		{ObjectMeta: metav1.ObjectMeta{Name: "members"}, Spec: scalingv1alpha1.WatchdogSpec{Clusters: &policyv1alpha1.ClusterAffinity{}}},
	}
	for i, want := range []string{"", "cycle", "cycle", "cycle", "cycle", "listed twice", "no members"} {
		if got := Check(&all[i], all, false); !strings.Contains(got.String(), want) || got.IsZero() != (want == "") {
			t.Errorf("%s: got %q, want %q", all[i].Name, got, want)
		}
	}
}
