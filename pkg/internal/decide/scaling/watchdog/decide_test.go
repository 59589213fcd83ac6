package watchdog

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
	"github.com/tideway-io/tideway/pkg/internal/model/build/property"
)

const (
	byLeases     = "clusters: {}"
	byKubeconfig = "kubeConfigSecretName: probe"
	byDependency = "dependsOn: {apiVersion: apps/v1, kind: Deployment, name: db}"
	protected    = "Probing: the dependents are protected"
)

var (
	passing     = Finding{Verdict: Passing, Message: "up"}
	failing     = Finding{Verdict: Failing, Message: "down"}
	deployments = model.Kind{Namespaced: true, Scalable: true, CountsReady: true, ReplicasPath: []string{"spec", "replicas"}}
)

func refOf(name string) model.Ref { return model.NewRef("apps/v1", "Deployment", "shop", name) }

// scene is a Watchdog that probes every 10 s. reaper stops before mover, and starts after it.
type scene struct {
	Snapshot
	now time.Time
	// findings are what the probes find, by cluster. They pass by default.
	findings map[string]Finding
	// stuck keeps the copies from following the holds.
	stuck  bool
	events []string
	writes int
}

// newScene has both dependents in each of some members, or without any, in a standalone cluster.
func newScene(probe string, members ...string) *scene {
	w := build.YAML[scalingv1alpha1.Watchdog](`{metadata: {namespace: shop, name: guard, uid: one, generation: 1}, spec: {` + probe + `,
		initialDelay: 0s, backoffJitterFactor: 0, dependentResourceInfos: [
		{ref: {apiVersion: apps/v1, kind: Deployment, name: reaper}, scaleDown: {level: 0}, scaleUp: {level: 1}},
		{ref: {apiVersion: apps/v1, kind: Deployment, name: mover}, scaleDown: {level: 1}, scaleUp: {level: 0}}]}}`)
	w.CreationTimestamp = metav1.NewTime(noon)
	s := &scene{Snapshot: Snapshot{Watchdog: &w, Standalone: len(members) == 0, Dependents: map[model.Ref]Workload{}}, now: noon, findings: map[string]Finding{}}
	for _, name := range members {
		s.Clusters = append(s.Clusters, *build.Cluster(name).Obj())
	}
	if s.Standalone {
		members = []string{""}
	}
	for _, name := range []string{"reaper", "mover"} {
		workload := Workload{
			Ref: refOf(name), Kind: deployments, Object: &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"replicas": int64(2)}}},
			Delivery: &delivery.Plan{}, Reports: map[string]delivery.Report{},
		}
		for _, member := range members {
			workload.Reports[member] = copyWith(2, "")
		}
		s.Dependents[workload.Ref] = workload
	}
	return s
}

func copyWith(count int32, heldBy string) delivery.Report {
	return delivery.Report{State: delivery.Applied, Known: true, Copy: &delivery.Copy{
		Instance: replicas.Instance{Count: &count, HeldBy: heldBy, Saved: "2"}, Status: fmt.Appendf(nil, `{"readyReplicas":%d}`, count),
	}}
}

func (s *scene) change(name string, edit func(*Workload)) {
	workload := s.Dependents[refOf(name)]
	edit(&workload)
	s.Dependents[refOf(name)] = workload
}

func (s *scene) edit(edit func(*scalingv1alpha1.WatchdogSpec)) {
	edit(&s.Watchdog.Spec)
	s.Watchdog.Generation++
}

func (s *scene) restart() { s.Memory, s.Results = nil, nil }

// pass decides, stores the outcome as JSON, answers its probes, and has the copies follow the holds.
func (s *scene) pass() Outcome {
	outcome := Decide(s.Snapshot, s.now)
	w := s.Watchdog
	s.Memory, s.Results = outcome.Memory, nil
	if outcome.AddFinalizer {
		w.Finalizers = []string{Finalizer}
	}
	if outcome.RemoveFinalizer {
		w.Finalizers = nil
	}
	if outcome.Status != nil {
		text, _ := json.Marshal(outcome.Status)
		w.Status = scalingv1alpha1.WatchdogStatus{}
		_ = json.Unmarshal(text, &w.Status)
		s.writes++
	}
	for _, event := range outcome.Events {
		s.events = append(s.events, event.Type+" "+event.Reason+": "+event.Message)
	}
	for _, probe := range outcome.Probes {
		finding, set := s.findings[probe.ID.Cluster]
		if !set {
			finding = passing
		}
		s.Results = append(s.Results, Result{ID: probe.ID, Ended: s.now, Finding: finding})
	}
	for ref, workload := range s.Dependents {
		for cluster, report := range workload.Reports {
			switch {
			case s.stuck || report.Copy == nil:
			case Holds(w, ref, cluster):
				workload.Reports[cluster] = copyWith(0, w.Name)
			default:
				workload.Reports[cluster] = copyWith(2, "")
			}
		}
	}
	return outcome
}

// probe runs passes until they come to rest, in each of some intervals.
func (s *scene) probe(times int) {
	for range times {
		for busy := true; busy; {
			outcome := s.pass()
			busy = outcome.Status != nil || len(outcome.Probes) > 0
		}
		s.now = s.now.Add(10 * time.Second)
	}
}

// state reads like "east:Watching west:Stopping,reaper".
func (s *scene) state() string {
	var clusters []string
	for _, cluster := range s.Watchdog.Status.Clusters {
		text := cluster.Name + ":" + string(cluster.State)
		for _, held := range cluster.Held {
			text += "," + held.Name
		}
		clusters = append(clusters, text)
	}
	return strings.Join(clusters, " ")
}

func (s *scene) verdict(conditionType string) string {
	condition := meta.FindStatusCondition(s.Watchdog.Status.Conditions, conditionType)
	return condition.Reason + ": " + condition.Message
}

func TestHolds(t *testing.T) {
	type step struct {
		given  func(*scene)
		probes int
		want   string
	}
	const stopped, watching = "east:Watching west:Stopped,reaper,mover", "east:Watching west:Watching"
	finds := func(cluster string, finding Finding) func(*scene) {
		return func(s *scene) { s.findings[cluster] = finding }
	}
	edit := func(edit func(*scalingv1alpha1.WatchdogSpec)) func(*scene) { return func(s *scene) { s.edit(edit) } }
	nothing, outage := func(*scene) {}, step{finds("west", failing), 2, stopped}
	disconnect := func(s *scene) { s.Dependents[refOf("reaper")].Reports["west"] = delivery.Report{} }
	for name, c := range map[string]struct {
		probe string
		steps []step
	}{
		"in one member alone":        {byLeases, []step{outage, {finds("west", passing), 1, stopped}, {nothing, 1, watching}}},
		"one failure is not enough":  {byLeases, []step{{finds("west", failing), 1, watching}, {finds("west", passing), 1, watching}, {finds("west", failing), 1, watching}}},
		"an edit begins a streak":    {byLeases, []step{{finds("west", failing), 1, watching}, {edit(func(*scalingv1alpha1.WatchdogSpec) {}), 1, watching}, {nothing, 1, stopped}}},
		"a broken probe frees none":  {byLeases, []step{outage, {finds("west", Broken("refused")), 9, stopped}}},
		"nor does a restart":         {byLeases, []step{outage, {finds("west", passing), 1, stopped}, {(*scene).restart, 1, stopped}, {nothing, 1, watching}}},
		"a resting Shoot frees all":  {byLeases, []step{outage, {finds("west", Finding{Verdict: Off}), 1, watching}}},
		"so does a suspension":       {byLeases, []step{outage, {edit(func(spec *scalingv1alpha1.WatchdogSpec) { spec.Suspend = true }), 1, ""}}},
		"and a mistake":              {byLeases, []step{outage, {edit(func(spec *scalingv1alpha1.WatchdogSpec) { spec.Dependents[1] = spec.Dependents[0] }), 1, ""}}},
		"a member leaves the fleet":  {byLeases, []step{outage, {func(s *scene) { s.Clusters = s.Clusters[:1] }, 1, "east:Watching"}}},
		"a level waits for its pods": {byLeases, []step{{func(s *scene) { s.stuck, s.findings["west"] = true, failing }, 2, "east:Watching west:Stopping,reaper"}}},
		"a dependent leaves the list": {byLeases, []step{
			outage, {edit(func(spec *scalingv1alpha1.WatchdogSpec) { spec.Dependents = spec.Dependents[:1] }), 1, "east:Watching west:Stopped,reaper"},
		}},
		"only selected members": {"clusters: {clusterNames: [west]}", []step{{nothing, 1, "west:Watching"}}},
		"a dependency is probed where the dependents are": {byDependency, []step{{func(s *scene) {
			for _, dependent := range s.Dependents {
				delete(dependent.Reports, "east")
			}
		}, 1, "west:Watching"}}},
		"and where they were, until their plans are back": {byDependency, []step{outage, {func(s *scene) {
			s.restart()
			for _, name := range []string{"reaper", "mover"} {
				s.change(name, func(w *Workload) {
					w.Delivery, w.Reports = nil, nil
					w.Object.SetAnnotations(map[string]string{policyv1alpha1.ClusterPropagationPolicyNameAnnotation: "all"})
				})
			}
		}, 1, stopped}}},
		"a kubeconfig holds everywhere":           {byKubeconfig, []step{{finds("", failing), 2, ":Stopped,reaper,mover"}}},
		"and waits for a Ready member to be read": {byKubeconfig, []step{{disconnect, 0, ""}, {finds("", failing), 2, ":Stopping,reaper"}}},
		"but not for one that is known to be down": {byKubeconfig, []step{
			{disconnect, 0, ""}, {func(s *scene) { s.Clusters[1] = *build.Cluster("west").NotReady().Obj() }, 0, ""}, {finds("", failing), 2, ":Stopped,reaper,mover"},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(c.probe, "east", "west")
			for i, step := range c.steps {
				step.given(s)
				s.probe(step.probes)
				if got := s.state(); got != step.want {
					t.Fatalf("step %d: got %q, want %q", i, got, step.want)
				}
			}
		})
	}
}

func TestEveryStateAndLevelIsAnEvent(t *testing.T) {
	s := newScene(byLeases, "west")
	s.findings["west"] = failing
	s.probe(3)
	if got := s.verdict(scalingv1alpha1.ConditionHolding); got != "Stopped: stopped in west (down)" {
		t.Errorf("got %q", got)
	}
	s.findings["west"] = passing
	s.probe(3)
	want := []string{
		"Warning Stopping: stopping level 0 in west (down): Deployment reaper is being set to zero, until 2027-01-01T12:00:40Z",
		"Warning Stopping: stopping level 1 in west (down): Deployment mover is being set to zero, until 2027-01-01T12:00:40Z",
		"Warning Stopped: stopped in west (down)",
		"Normal Restoring: restoring level 0 in west (up): Deployment mover is getting its count back, which is overdue at 2027-01-01T12:01:10Z",
		"Normal Restoring: restoring level 1 in west (up): Deployment reaper is getting its count back, which is overdue at 2027-01-01T12:01:10Z",
		"Normal Restored: west: the dependents are released",
	}
	if diff := cmp.Diff(want, s.events); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestReady(t *testing.T) {
	const invalid = "InvalidDependent: spec.dependentResourceInfos[0]: Deployment shop/reaper: "
	reaper := func(edit func(*Workload)) func(*scene) { return func(s *scene) { s.change("reaper", edit) } }
	missing := reaper(func(w *Workload) { *w = Workload{Ref: w.Ref, Kind: w.Kind} })
	unreadable := func(err error) func(*scene) { return reaper(func(w *Workload) { *w = Workload{Ref: w.Ref, Err: err} }) }
	hubs := reaper(func(w *Workload) { w.Object.SetAnnotations(map[string]string{render.HubAnnotation: "hub"}) })
	hub := []string{"west"}
	for name, c := range map[string]struct {
		probe   string
		members []string
		given   func(*scene)
		// want is how the condition begins.
		want string
	}{
		"all is well":            {byLeases, hub, func(*scene) {}, protected},
		"suspended":              {byLeases, hub, func(s *scene) { s.Watchdog.Spec.Suspend = true }, "Suspended: spec.suspend is set"},
		"a broken probe":         {byLeases, hub, func(s *scene) { s.findings["west"] = Broken("refused") }, "ProbeFailed: west: refused"},
		"no member":              {"clusters: {clusterNames: [wets]}", hub, func(*scene) {}, "ProbeFailed: spec.clusters selects no member"},
		"members, standalone":    {byLeases, nil, func(*scene) {}, "InvalidSpec: spec.clusters: a standalone cluster has no members"},
		"a cycle":                {"dependsOn: {apiVersion: apps/v1, kind: Deployment, name: mover}", hub, func(*scene) {}, "InvalidSpec: spec.dependsOn: mover depends on"},
		"a missing dependent":    {byLeases, hub, missing, invalid + "it does not exist"},
		"an optional one":        {byLeases, hub, func(s *scene) { missing(s); s.Watchdog.Spec.Dependents[0].Optional = true }, protected},
		"one that is not placed": {byLeases, hub, reaper(func(w *Workload) { w.Delivery, w.Reports = nil, nil }), invalid + "it is not propagated"},
		"one whose frozen plan is yet to be made": {byLeases, hub, reaper(func(w *Workload) { w.Delivery, w.Reports, w.HasBinding = nil, nil, true }), protected},
		"one without a count":                     {byLeases, hub, reaper(func(w *Workload) { delete(w.Object.Object, "spec") }), invalid + "it has no count to save"},
		"an unknown kind":                         {byLeases, hub, unreadable(model.ErrNotServed), invalid + `the API server serves no kind "Deployment.apps"`},
		"a kind without scale":                    {byLeases, hub, reaper(func(w *Workload) { w.Kind.Scalable = false }), invalid + "it has no scale subresource"},
		"an aggregated kind":                      {byLeases, hub, reaper(func(w *Workload) { w.Kind.ReplicasPath = nil }), invalid + "only its API server knows"},
		"one that cannot be read":                 {byLeases, hub, unreadable(errors.New("timeout")), protected},
		"a hub's copy, standalone":                {byDependency, nil, hubs, invalid + "a hub manages it"},
		"that mark on a template":                 {byLeases, hub, hubs, protected},
		"a broken probe is named first": {
			byLeases, hub, func(s *scene) { missing(s); s.findings["west"] = Broken("refused") }, "ProbeFailed: west: refused; spec.dependentResourceInfos[0]",
		},
		"a count that sticks": {
			byLeases, hub, func(s *scene) { s.stuck, s.findings["west"] = true, failing }, "Timeout: west: Deployment reaper could not be set to zero within its timeout",
		},
		"a server that cannot be stored": {
			byKubeconfig, hub, func(s *scene) { s.Destination, s.ServerForbidden = "there", true }, "ProbeFailed: status.server cannot be stored",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(c.probe, c.members...)
			c.given(s)
			s.probe(6)
			got := s.verdict(scalingv1alpha1.ConditionReady)
			if !strings.HasPrefix(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
			fails := meta.IsStatusConditionFalse(s.Watchdog.Status.Conditions, scalingv1alpha1.ConditionReady)
			if warned := slices.Contains(s.events, "Warning "+got); warned != fails {
				t.Errorf("the Events are %q", s.events)
			}
		})
	}
}

func TestTheServerIsRecordedBeforeAnyProbe(t *testing.T) {
	s := newScene(byKubeconfig)
	s.Destination = "there"
	if diff := cmp.Diff(Outcome{Server: ServerOf(s.Watchdog, "there")}, Decide(s.Snapshot, noon)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	s.Watchdog.Status.Server = ServerOf(s.Watchdog, "there")
	s.Destination = "elsewhere"
	if outcome := Decide(s.Snapshot, noon); outcome.Server != nil || len(outcome.Probes) != 1 {
		t.Errorf("once it is recorded: got %+v", outcome)
	}
}

func TestADeletedWatchdogStaysUntilItsMarksAreSeenGone(t *testing.T) {
	for name, c := range map[string]struct {
		given func(*scene)
		stays bool
	}{
		"they go":   {func(*scene) {}, false},
		"they stay": {func(s *scene) { s.stuck = true }, true},
		"they cannot be read": {func(s *scene) {
			s.change("mover", func(w *Workload) { *w = Workload{Ref: w.Ref, Err: errors.New("timeout")} })
		}, true},
		"the workload goes": {func(s *scene) { s.change("mover", func(w *Workload) { *w = Workload{Ref: w.Ref, Kind: w.Kind} }) }, false},
	} {
		s := newScene(byDependency)
		s.findings[""] = failing
		s.probe(2)
		s.Watchdog.DeletionTimestamp = &metav1.Time{Time: s.now}
		c.given(s)
		s.probe(1)
		if stays := len(s.Watchdog.Finalizers) > 0; stays != c.stays || Holds(s.Watchdog, refOf("mover"), "") {
			t.Errorf("%s: it stays: %t, as %q", name, stays, s.state())
		}
	}
}

func TestWhenToProbe(t *testing.T) {
	for name, c := range map[string]struct {
		spec             string
		throttled        bool
		earliest, latest time.Duration
	}{
		"after the interval":   {"{probeInterval: 5s, backoffJitterFactor: 0}", false, 5 * time.Second, 5 * time.Second},
		"with jitter":          {"{probeInterval: 5s, backoffJitterFactor: 0.5}", false, 5*time.Second + 1, 7500 * time.Millisecond},
		"never without a rest": {"{probeInterval: 1ms}", false, shortestPause, shortestPause},
		"later after a 429":    {"{probeInterval: 1s}", true, throttledPause, throttledPause},
	} {
		s := newScene(byDependency)
		timing := build.YAML[scalingv1alpha1.WatchdogSpec](c.spec)
		s.Watchdog.Spec.ProbeInterval, s.Watchdog.Spec.BackoffJitterFactor = timing.ProbeInterval, timing.BackoffJitterFactor
		s.pass()
		s.Results[0].Throttled = c.throttled
		outcome := s.pass()
		due := outcome.Memory[""].Due
		if pause := due.Sub(noon); pause < c.earliest || pause > c.latest || outcome.Again.After(due) || len(outcome.Probes) > 0 {
			t.Errorf("%s: the next is due after %s, in %+v", name, pause, outcome)
		}
	}
}

func TestOneProbeRunsAtATime(t *testing.T) {
	s := newScene(byDependency)
	s.Watchdog.Spec.InitialDelay = &metav1.Duration{Duration: 3 * time.Second}
	if outcome := s.pass(); len(outcome.Probes) > 0 || !outcome.Again.Equal(second(3)) {
		t.Fatalf("within the initial delay: got %+v", outcome)
	}
	s.now = second(3)
	s.pass()
	late := s.Results
	s.Results, s.now = nil, second(99)
	if outcome := s.pass(); len(late) != 1 || len(outcome.Probes) > 0 {
		t.Fatalf("while %d run: got %+v", len(late), outcome)
	}

	s.edit(func(*scalingv1alpha1.WatchdogSpec) {})
	s.pass()
	s.Results = late
	if state := s.pass().Memory[""]; !state.Running || state.Finding != (Finding{}) {
		t.Errorf("the result for an earlier spec was taken: %+v", state)
	}
}

func TestANewProcessSaysWhatItFindsInTheEnd(t *testing.T) {
	s := newScene(byLeases, "west")
	s.findings["west"] = Broken("refused")
	s.probe(1)
	s.restart()
	s.findings["west"] = Finding{Message: "undecided"}
	for _, want := range []string{"ProbeFailed: west: refused refused", protected + " undecided"} {
		s.probe(3)
		if got := s.verdict(scalingv1alpha1.ConditionReady) + " " + s.Watchdog.Status.Clusters[0].Probe; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestJudgeDependency(t *testing.T) {
	withReady := func(count int64) *unstructured.Unstructured {
		return &unstructured.Unstructured{Object: map[string]any{"status": map[string]any{"readyReplicas": count}}}
	}
	own := Workload{Ref: refOf("db"), Kind: deployments}
	placed := Workload{Ref: refOf("db"), Kind: deployments, Delivery: &delivery.Plan{}}
	down := Finding{Verdict: Failing, Message: "Deployment db has no ready replica"}
	for name, c := range map[string]struct {
		dependency Workload
		found      *unstructured.Unstructured
		want       Finding
	}{
		"ready":                 {own, withReady(1), Finding{Verdict: Passing, Message: "Deployment db has a ready replica"}},
		"not ready":             {own, withReady(0), down},
		"placed only elsewhere": {placed, nil, down},
		"nowhere":               {own, nil, Broken("spec.dependsOn: Deployment db does not exist; create it, or correct the name")},
		"unread":                {Workload{Ref: refOf("db"), Err: errors.New("timeout")}, nil, Finding{Message: "Deployment db cannot be read now"}},
		"of an unknown kind": {
			Workload{Ref: refOf("db"), Err: model.ErrNotServed}, nil,
			Broken(`spec.dependsOn: Deployment db: the API server serves no kind "Deployment.apps"; check apiVersion and kind`),
		},
	} {
		got, allowed := MayAskAbout(c.dependency)
		if allowed {
			got = JudgeDependency(c.dependency, c.found)
		}
		if got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestDecidingAgainWritesNothing(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		s := newScene(rapid.SampledFrom([]string{byLeases, byKubeconfig, byDependency}).Draw(t, "probe"), "east", "west")
		for range 3 {
			for _, cluster := range []string{"", "east", "west"} {
				s.findings[cluster] = rapid.SampledFrom([]Finding{passing, failing, Broken("refused"), {Message: "undecided"}}).Draw(t, "finding")
			}
			s.Clusters = rapid.Permutation(s.Clusters).Draw(t, "order")
			s.stuck = rapid.Bool().Draw(t, "stuck")
			s.probe(10) // past the timeouts of both levels

			writes, events, stored := s.writes, len(s.events), s.Watchdog.DeepCopy()
			if rapid.Bool().Draw(t, "restart") {
				s.restart()
			}
			memory := maps.Clone(s.Memory)
			Decide(s.Snapshot, s.now)
			if !maps.EqualFunc(memory, s.Memory, func(a, b ProbeState) bool { return a.Last == b.Last && a.Streak == b.Streak }) {
				t.Fatal("the snapshot's memory was modified")
			}
			s.probe(4)
			if s.writes != writes || len(s.events) != events {
				t.Fatalf("it wrote %d times:\n%s", s.writes-writes, cmp.Diff(stored, s.Watchdog))
			}
		}
	})
}
