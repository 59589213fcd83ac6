package plan

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"pgregory.net/rapid"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
	"github.com/tideway-io/tideway/pkg/internal/model/build/property"
)

const (
	hours   = tiers + ", windows: [" + night + ", " + day + "]"
	onlyDB  = "targets: [{apiVersion: apps/v1, kind: Deployment, name: db}], windows: [" + night + "]"
	mistake = `{name: typo, start: "0 12 * * *", duration: 1h, maxReplicas: 1, except: {calendars: [missing]}}`
	invalid = tiers + ", windows: [" + night + ", " + day + ", " + mistake + "]"
	absurd  = `{"base":-5,"written":0}`
)

// moment is something that happens at a time, and the changes of counts that follow.
type moment struct {
	at    time.Time
	given func(*scene)
	want  string
}

func nothing(*scene)                         {}
func edit(spec string) func(*scene)          { return func(s *scene) { s.edit(spec) } }
func pods(name string, n int32) func(*scene) { return func(s *scene) { s.pods[name] = n } }
func mend(s *scene)                          { clear(s.pods) }
func restart(s *scene)                       { s.Memory = Memory{} }

func play(t *testing.T, s *scene, moments []moment) {
	t.Helper()
	s.settle(s.now)
	for i, m := range moments {
		m.given(s)
		if got := strings.ReplaceAll(s.settle(m.at), " in only", ""); got != m.want {
			t.Fatalf("step %d, standalone %t: got %q, want %q", i, s.Standalone, got, m.want)
		}
	}
}

func TestCountsInBothModes(t *testing.T) {
	sleeps := moment{at(22), nothing, "web=0, db=0"}
	for name, moments := range map[string][]moment{
		"a sleep goes down, and waking up": {sleeps, {at(29), nothing, ""}, {at(30), nothing, "db=2, web=4"}},
		"a floor goes up, and ends down":   {{at(32), nothing, "db=6, web=6"}, {at(42), nothing, "web=4, db=2"}},
		"a level waits for pods to go":     {{at(22), pods("web", 1), "web=0"}, {at(23), restart, ""}, {at(24), mend, "db=0"}},
		"and for a pod to be ready":        {sleeps, {at(30), pods("db", 0), "db=2"}, {at(31), restart, ""}, {at(31), mend, "web=4"}},
		"but only so long for all of them": {
			sleeps, {at(30), pods("db", 1), "db=2"}, {at(30).Add(9 * time.Minute), nothing, ""}, {at(30).Add(10 * time.Minute), nothing, "web=4"},
		},
		"a level waits for the count too":   {{at(22), func(s *scene) { s.frozen["web"] = true }, ""}},
		"what is asked for meanwhile wakes": {sleeps, {at(23), func(s *scene) { s.bases["web"] = 5 }, ""}, {at(30), nothing, "db=2, web=5"}},
		"a pause wakes, and ends by itself": {sleeps, {at(23), edit(hours + `, pausedUntil: "2027-01-05T00:00:00Z"`), "db=2, web=4"}, {at(24), nothing, "web=0, db=0"}},
		"a suspension wakes":                {sleeps, {at(23), edit(hours + ", suspend: true"), "db=2, web=4"}},
		"one that is dropped is put back":   {sleeps, {at(23), edit(onlyDB), "web=4"}},
		"a deletion restores all at once":   {sleeps, {at(23), func(s *scene) { s.pods["db"] = 0; s.delete() }, "db=2, web=4"}},

		"an invalid plan's sleep stands, and ends": {sleeps, {at(23), edit(invalid), ""}, {at(29), restart, ""}, {at(30), nothing, "db=2, web=4"}},
		"it begins no sleep":                       {{at(21), edit(invalid), ""}, {at(22), nothing, ""}},
		"its floors come, and stay":                {{at(21), edit(invalid), ""}, {at(32), nothing, "db=6, web=6"}, {at(42), nothing, ""}},
		"it can be suspended": {
			sleeps, {at(23), edit(invalid + ", suspend: true"), "db=2, web=4"}, {at(32), nothing, ""}, {at(33), edit(invalid), "db=6, web=6"},
		},
		"and deleted": {sleeps, {at(23), edit(invalid), ""}, {at(24), (*scene).delete, "db=2, web=4"}},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, newScene(hours), moments)
			play(t, newScene(hours, "only"), moments)
		})
	}
}

func TestAPlanThatWasNeverValidChangesNothing(t *testing.T) {
	s := newScene(invalid)
	if got := s.settle(at(32)); got != "" || s.targets() != "" || KindsToList(s.Snapshot) != nil {
		t.Errorf("got %q, with the targets %q", got, s.targets())
	}
}

func TestPerCluster(t *testing.T) {
	const lunch = tiers + `, windows: [{name: lunch, start: "0 12 * * *", duration: 2h, minReplicas: 3, perCluster: {}}]`
	const sleepWest = tiers + `, windows: [{name: night, start: "0 22 * * *", duration: 8h, sleep: true, perCluster: {clusterNames: [west]}}]`
	zone := func(i int, name string) func(*scene) {
		return func(s *scene) {
			s.Clusters[i].Annotations = map[string]string{scalingv1alpha1.TimeZoneAnnotation: name}
		}
	}
	sleeps := moment{at(22), nothing, "web=0 in west, db=0 in west"}
	for name, c := range map[string]struct {
		spec    string
		moments []moment
	}{
		"each in its own zone": {lunch, []moment{
			{at(21), zone(0, "Asia/Tokyo"), ""}, {at(27), nothing, "db=3 in east, web=3 in east"}, {at(29), nothing, "web=2 in east, db=1 in east"},
			{at(36), nothing, "db=3 in west, web=3 in west"},
		}},
		"one member sleeps":              {sleepWest, []moment{sleeps, {at(30), nothing, "db=1 in west, web=2 in west"}}},
		"an unknown zone ends its sleep": {sleepWest, []moment{sleeps, {at(23), zone(1, "America/Bogata"), "db=1 in west, web=2 in west"}}},
		"and keeps its floor": {lunch, []moment{
			{at(36), nothing, "db=3 in east, db=3 in west, web=3 in east, web=3 in west"}, {at(39), zone(1, "America/Bogata"), "web=2 in east, db=1 in east"},
		}},
	} {
		t.Run(name, func(t *testing.T) { play(t, newScene(c.spec, "east", "west"), c.moments) })
	}
	t.Run("standalone it is an ordinary window", func(t *testing.T) { play(t, newScene(lunch), []moment{{at(36), nothing, "db=3"}}) })
}

func TestWhatALevelWaitsFor(t *testing.T) {
	const first = "level 0 goes first: Deployment db "
	report := func(r delivery.Report) func(*scene) {
		return func(s *scene) { s.Workloads[refOf("db")].Reports["west"] = r }
	}
	db := func(edit func(*Workload)) func(*scene) { return func(s *scene) { s.change("db", edit) } }
	pending := report(delivery.Report{State: delivery.Pending, Known: true, Copy: &delivery.Copy{}})
	for name, c := range map[string]struct {
		given func(*scene)
		want  string
	}{
		"nothing": {nothing, ""},
		"the count": {db(func(w *Workload) {
			_ = unstructured.SetNestedField(w.Object.Object, int64(2), "spec", "replicas")
		}), first + "does not have its count yet"},
		"a plan":                     {db(func(w *Workload) { w.Delivery, w.Reports = nil, nil }), first + "is not placed yet"},
		"a plan for this generation": {db(func(w *Workload) { w.Object.SetGeneration(2) }), first + "is not placed yet"},
		"a plan with this window":    {db(func(w *Workload) { w.Delivery.Origin.Window = replicas.Limit{} }), first + "is not placed yet"},
		"a write":                    {pending, first + "does not have its count yet in west"},
		"a Ready member":             {report(delivery.Report{}), first + "does not have its count yet in west"},
		"pods": {db(func(w *Workload) {
			w.Reports["west"].Copy.Status = []byte(`{"readyReplicas":1}`)
		}), first + "has 1 of 3 ready in west"},
		"a record": {func(s *scene) { s.annotate("db", replicas.Annotation, absurd) }, first + "has a record that cannot be read"},
		"no member that is down": {func(s *scene) {
			pending(s)
			s.Clusters[1] = *build.Cluster("west").NotReady().Obj()
		}, ""},
		"no copy that is evicted": {func(s *scene) {
			pending(s)
			s.Workloads[refOf("db")].Delivery.Targets["west"] = delivery.Target{Evicted: true}
		}, ""},
		"no template that is not propagated": {func(s *scene) {
			s.change("db", func(w *Workload) { w.Delivery, w.Reports = nil, nil })
			s.annotate("db", policyv1alpha1.ClusterPropagationPolicyNameAnnotation, "")
		}, ""},
	} {
		s := newScene(hours, "east", "west")
		s.settle(s.now)
		s.now = at(32)
		s.pass()
		s.frozen["db"] = true
		c.given(s)
		s.settle(s.now)
		if got := s.status("web").Waiting; got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestStatusAndEventsOfANight(t *testing.T) {
	s := newScene(hours)
	s.settle(s.now)
	s.settle(at(22))
	status := s.Plan.Status
	got := []string{s.verdict("Ready"), s.targets(), strings.Join(status.OpenWindows, " "), status.NextChange.Time.UTC().Format(time.TimeOnly), status.NextChange.Description}
	s.settle(at(32))
	want := []string{
		"InEffect: night: asleep", "db 0 of 2, web 0 of 4", "night", "06:00:00", "no window",
		"WindowOpened: night", "WindowOpened: day", "WindowClosed: night",
	}
	if diff := cmp.Diff(want, append(got, s.events...)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestReady(t *testing.T) {
	const inEffect, target = "InEffect: no window is open", "InvalidTarget: spec.targets[0]: "
	const forWest = tiers + `, windows: [{name: lunch, start: "0 12 * * *", duration: 2h, minReplicas: 3, perCluster: {clusterNames: [west]}}]`
	answer := func(a KindAnswer) func(*scene) { return func(s *scene) { s.Kinds[deployments.GVK.GroupKind()] = a } }
	hubs := func(s *scene) { s.annotate("db", render.HubAnnotation, "hub") }
	retains := func(s *scene) {
		s.Workloads[refOf("db")].Object.SetLabels(map[string]string{workv1alpha2.RetainReplicasLabel: "true"})
	}
	autoscaled := func(s *scene) {
		retains(s)
		s.change("db", func(w *Workload) { w.Autoscalers = make([]autoscalingv2.HorizontalPodAutoscaler, 1) })
	}
	hub := []string{"west"}
	for name, c := range map[string]struct {
		spec    string
		members []string
		given   func(*scene)
		// want is how the condition begins.
		want string
	}{
		"all is well":               {hours, hub, nothing, inEffect},
		"suspended":                 {hours + ", suspend: true", hub, nothing, "Suspended: spec.suspend is set"},
		"paused":                    {hours + `, pausedUntil: "2027-01-05T00:00:00Z"`, hub, nothing, "Suspended: paused until 2027-01-05T00:00:00Z"},
		"a missing Calendar":        {invalid, hub, nothing, "InvalidSpec: spec.windows[2].except.calendars[0]"},
		"members, standalone":       {forWest, nil, nothing, "InvalidSpec: spec.windows[0].perCluster: a standalone cluster has no members"},
		"no member":                 {forWest, []string{"east"}, nothing, "InvalidTarget: spec.windows[0].perCluster selects no cluster"},
		"a missing workload":        {hours, hub, func(s *scene) { delete(s.Workloads, refOf("db")) }, target + "there is no Deployment db"},
		"an unknown kind":           {hours, hub, answer(KindAnswer{Err: model.ErrNotServed}), target + `the API server serves no kind "Deployment.apps"`},
		"a kind without a watch":    {hours, hub, answer(KindAnswer{Err: model.ErrNotWatchable}), target + "Deployment.apps cannot be watched"},
		"a kind without a count":    {hours, hub, answer(KindAnswer{Kind: model.Kind{Namespaced: true}}), target + "Deployment.apps has no count to bound"},
		"a hub's copy, standalone":  {hours, nil, hubs, target + "there is no Deployment db"},
		"that mark on a template":   {hours, hub, hubs, inEffect},
		"members keep their counts": {hours, hub, retains, "InvalidTarget: Deployment db can only sleep"},
		"which is enough to sleep":  {onlyDB, hub, retains, inEffect},
		"or with an autoscaler":     {hours, hub, autoscaled, inEffect},
		"an unknown zone": {forWest, hub, func(s *scene) {
			s.Clusters[0].Annotations = map[string]string{scalingv1alpha1.TimeZoneAnnotation: "America/Bogata"}
		}, "InvalidTarget: annotation tideway.io/time-zone of Cluster west"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(c.spec, c.members...)
			c.given(s)
			s.settle(s.now)
			got := s.verdict(scalingv1alpha1.ConditionReady)
			if !strings.HasPrefix(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
			var events []string
			if strings.HasPrefix(c.want, "Invalid") {
				events = []string{got}
			}
			if diff := cmp.Diff(events, s.events); diff != "" {
				t.Errorf("Events (-want +got):\n%s", diff)
			}
		})
	}
}

// sale is another plan, which has a floor of 9 in force for web.
func sale(priority int32) windows.Plan {
	other := planOf("sale", "")
	other.Spec.Priority = priority
	other.Status = build.YAML[scalingv1alpha1.ScalingPlanStatus](`{levels: [{level: 0, window: rush, minReplicas: 9}], targets: [{apiVersion: apps/v1, kind: Deployment, name: web, level: 0}]}`)
	return *other
}

func TestOverlap(t *testing.T) {
	for name, c := range map[string]struct {
		priority         int32
		targets, waiting string
	}{
		"the higher priority wins": {1, "db 0 of 2, web 9 of 4", "window rush of ScalingPlan sale wins"},
		"and then the first name":  {0, "db 0 of 2, web 0 of 4", ""},
	} {
		s := newScene(hours)
		s.others = []windows.Plan{sale(c.priority)}
		s.settle(at(22))
		if s.targets() != c.targets || s.status("web").Waiting != c.waiting {
			t.Errorf("%s: got %q, and web waits for %q", name, s.targets(), s.status("web").Waiting)
		}
	}
}

func TestARivalIsAConflict(t *testing.T) {
	s := newScene(hours, "only")
	s.settle(at(22))
	s.frozen["web"] = true
	_ = unstructured.SetNestedField(s.Workloads[refOf("web")].Object.Object, int64(4), "spec", "replicas")
	s.annotate("web", replicas.Annotation, replicas.Record{
		Rival: &replicas.Rival{Count: 4, Times: 3}, Waits: []model.Wait{model.Waitf(replicas.WaitRival, "pipeline keeps setting it")},
	}.String())
	s.settle(at(23))
	got := []string{s.verdict(scalingv1alpha1.ConditionConflict), s.targets(), s.status("web").Waiting}
	want := []string{"Reverted: Deployment web: pipeline keeps setting it", "db 0 of 2, web 0 of 4", "pipeline keeps setting it"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestADeletedPlanStaysUntilItsTargetsArePutBack(t *testing.T) {
	annotate := func(key, value string) func(*scene) { return func(s *scene) { s.annotate("web", key, value) } }
	lowered := func(waits ...model.Wait) func(*scene) {
		return annotate(replicas.Annotation, replicas.Record{Base: new(int32(7)), Written: new(int32(4)), Waits: waits}.String())
	}
	heldBy := func(holder string) func(*scene) {
		return func(s *scene) {
			s.Workloads[refOf("web")].Object.SetLabels(map[string]string{replicas.HeldLabel: "4"})
			s.annotate("web", replicas.HeldByAnnotation, holder)
		}
	}
	autoscaler := func(record string) func(*scene) {
		return func(s *scene) {
			s.change("web", func(w *Workload) {
				w.Autoscalers = []autoscalingv2.HorizontalPodAutoscaler{{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{replicas.Annotation: record}}}}
			})
		}
	}
	for name, c := range map[string]struct {
		given func(*scene)
		stays bool
	}{
		"all are back":             {nothing, false},
		"a count is not":           {lowered(), true},
		"it waits for a drain":     {lowered(model.Waitf(replicas.WaitDrain, "draining")), false},
		"it is gone":               {func(s *scene) { lowered()(s); delete(s.Workloads, refOf("web")) }, false},
		"another plan has it":      {func(s *scene) { lowered()(s); s.others = []windows.Plan{sale(0)} }, false},
		"it is marked asleep":      {heldBy(replicas.SleepPrefix + "hours"), true},
		"a Watchdog holds it":      {heldBy("guard"), false},
		"it is suspended":          {annotate(windows.SuspendedAnnotation, "hours"), true},
		"its record is absurd":     {annotate(replicas.Annotation, absurd), true},
		"its record is no JSON":    {annotate(replicas.Annotation, "{"), true},
		"its autoscaler is back":   {autoscaler(""), false},
		"its autoscaler is not":    {autoscaler(replicas.Record{Narrowed: &replicas.Narrowed{}}.String()), true},
		"its autoscaler's no JSON": {autoscaler("{"), true},
	} {
		s := newScene(hours)
		s.settle(s.now)
		s.frozen["web"] = true
		c.given(s)
		s.delete()
		s.settle(s.now)
		if stays := len(s.Plan.Finalizers) > 0; stays != c.stays || (s.targets() != "") != c.stays {
			t.Errorf("%s: it stays: %t, with the targets %q", name, stays, s.targets())
		}
	}
}

func TestAnUnreadableRecordIsNotTakenForEmpty(t *testing.T) {
	s := newScene(hours, "only")
	s.settle(at(22))
	s.frozen["web"] = true
	s.annotate("web", replicas.Annotation, absurd)
	s.settle(at(23))
	if s.targets() != "db 0 of 2, web 0 of 4" || !strings.HasPrefix(s.verdict("Ready"), "InvalidTarget: Deployment web: the record tideway.io/replicas cannot be used") {
		t.Errorf("got %q and %q", s.targets(), s.verdict("Ready"))
	}

	s.annotate("web", replicas.Annotation, "")
	s.settle(at(24))
	if s.targets() != "db 0 of 2, web 0 of 4" || s.verdict("Ready") != "InEffect: night: asleep" {
		t.Errorf("once it is removed: got %q and %q", s.targets(), s.verdict("Ready"))
	}

	s.annotate("web", replicas.Annotation, absurd)
	_ = unstructured.SetNestedField(s.Workloads[refOf("web")].Object.Object, int64(3), "spec", "replicas")
	s.settle(at(25))
	if s.targets() != "db 0 of 2, web 0 of -1" {
		t.Errorf("at another count: got %q", s.targets())
	}
}

func TestAnUnreadableWorkloadDoesNotInheritTheBaseOfItsPredecessor(t *testing.T) {
	s := newScene(hours, "only")
	s.Workloads[refOf("web")].Object.SetUID("first")
	s.settle(at(22))

	s.frozen["web"] = true
	s.Workloads[refOf("web")].Object.SetUID("second")
	s.annotate("web", replicas.Annotation, absurd)
	s.settle(at(23))
	if s.targets() != "db 0 of 2, web 0 of -1" {
		t.Errorf("got %q", s.targets())
	}
}

func TestACronJobHoldsNoLevelBack(t *testing.T) {
	s := newScene("targets: [{apiVersion: apps/v1, kind: Deployment, name: db}, {apiVersion: batch/v1, kind: CronJob, selector: {}, level: 1}], windows: [" + night + "]")
	kind := model.Kind{GVK: windows.CronJobKind.WithVersion("v1"), Namespaced: true}
	report := build.Object("{apiVersion: batch/v1, kind: CronJob, metadata: {namespace: shop, name: report}}")
	s.Kinds[windows.CronJobKind], s.Workloads[model.RefOf(report)] = KindAnswer{Kind: kind}, Workload{Object: report, Kind: kind}
	if diff := cmp.Diff([]schema.GroupKind{deployments.GVK.GroupKind(), windows.CronJobKind}, KindsToList(s.Snapshot)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if got := s.settle(at(22)); got != "db=0" || s.targets() != "report -1 of -1, db 0 of 2" {
		t.Errorf("got %q, with the targets %q", got, s.targets())
	}
}

func TestTimeToReady(t *testing.T) {
	s := newScene("targets: [{apiVersion: apps/v1, kind: Deployment, name: db}], windows: [{name: day, start: \"0 8 * * *\", duration: 10h, minReplicas: 6, leadTime: Auto}]")
	grow := func(took time.Duration) {
		s.pods["db"] = s.bases["db"]
		s.bases["db"]++
		s.follow("db")
		s.pass()
		s.now = s.now.Add(took)
		clear(s.pods)
		s.follow("db")
		s.settle(s.now)
	}
	expect := func(when, want string) {
		t.Helper()
		if got := s.status("db").TimeToReady.Duration.String() + " " + s.Plan.Status.AutoLeadTime.Duration.String(); got != want {
			t.Errorf("%s: got %q, want %q", when, got, want)
		}
	}
	s.settle(s.now)
	grow(39 * time.Second)
	expect("at first", "40s 55s")
	restart(s)
	s.settle(s.now)
	expect("after a restart", "40s 55s")
	grow(time.Second)
	expect("after a quick one", "21s 31s")

	if got := s.settle(at(32).Add(-31 * time.Second)); got != "db=6" {
		t.Errorf("within the lead time: got %q", got)
	}
	expect("within the lead time", "11s 31s")
}

func TestWhenToWriteAndLookAgain(t *testing.T) {
	s := newScene(hours)
	if outcome := s.pass(); !outcome.AddFinalizer || outcome.Status == nil || !outcome.Again.Equal(s.now.Add(longestSleep)) {
		t.Errorf("at first: got %+v", outcome)
	}
	s.bases["web"] = 3
	s.follow("web")
	if outcome := s.pass(); outcome.AddFinalizer || outcome.Status != nil || !outcome.Again.Equal(s.now.Add(coalesce)) {
		t.Errorf("a new base can wait: got %+v", outcome)
	}
	s.now = at(22).Add(-time.Second)
	if outcome := s.pass(); outcome.Status == nil || !outcome.Again.Equal(at(22)) {
		t.Errorf("before a window: got %+v", outcome)
	}
	s.now = at(22)
	if outcome := s.pass(); outcome.Status == nil {
		t.Errorf("new bounds cannot wait: got %+v", outcome)
	}
}

func TestDecidingAgainWritesNothing(t *testing.T) {
	changes := []func(*scene){
		nothing, restart, mend, pods("db", 0), pods("web", 1), edit(hours), edit(onlyDB), edit(invalid), edit(hours + ", suspend: true"), edit(invalid + ", suspend: true"),
		edit(tiers + `, windows: [` + night + `, {name: lunch, start: "0 12 * * *", duration: 2h, minReplicas: 3, leadTime: Auto, perCluster: {}}]`),
		func(s *scene) { s.bases["web"]++ },
		func(s *scene) { s.others = []windows.Plan{sale(1)} },
		func(s *scene) { s.frozen["db"] = true; s.annotate("db", replicas.Annotation, absurd) },
		(*scene).delete,
	}
	property.Check(t, func(t *rapid.T) {
		s := newScene(hours, rapid.SampledFrom([][]string{nil, {"east", "west"}}).Draw(t, "members")...)
		hour := 20
		for range 4 {
			hour += rapid.IntRange(1, 9).Draw(t, "hours")
			changes[rapid.IntRange(0, len(changes)-1).Draw(t, "change")](s)
			s.settle(at(hour))

			if rapid.Bool().Draw(t, "restart") {
				restart(s)
			}
			stored := s.Plan.DeepCopy()
			s.Plans = s.plans()
			outcome := Decide(s.Snapshot, s.now)
			if outcome.Status != nil {
				t.Fatalf("it writes:\n%s", cmp.Diff(stored.Status, *outcome.Status))
			}
			if outcome.AddFinalizer || outcome.RemoveFinalizer || len(outcome.Events) > 0 || !cmp.Equal(stored, s.Plan) {
				t.Fatalf("got %+v", outcome)
			}
		}
	})
}
