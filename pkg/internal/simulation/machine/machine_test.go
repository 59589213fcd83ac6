package machine_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/kube/barrier"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
	"github.com/tideway-io/tideway/pkg/internal/simulation/machine"
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// fixture is one process beside one server.
type fixture struct {
	*testing.T
	machine *machine.Machine
	server  *apiserver.Server
	process *machine.Process
	log     []string
}

func newFixture(t *testing.T) *fixture {
	m := machine.New(start)
	return &fixture{T: t, machine: m, server: apiserver.New(apiserver.Options{Name: "cluster", Clock: m}), process: m.Start("hub")}
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) logf(format string, args ...any) {
	f.log = append(f.log, fmt.Sprintf(format, args...))
}

// expect runs everything for some time, and compares what has been logged since the last call.
func (f *fixture) expect(duration time.Duration, want ...string) {
	f.Helper()
	_, err := f.machine.RunFor(duration, 1000)
	f.check(err)
	if diff := cmp.Diff(want, f.log); diff != "" {
		f.Error(diff)
	}
	f.log = nil
}

func configMap(name, value string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}, Data: map[string]string{"value": value}}
}

func (f *fixture) set(name, value string) {
	_, err := f.server.Writer("user").Apply(configMap(name, value))
	f.check(err)
}

// queue logs each pass, and then calls pass.
func (f *fixture) queue(pass func(key any) error) process.Queue {
	q := f.process.NewQueue(f.process.Context(), "queue")
	q.Work(2, func(_ context.Context, key any, priority int) error {
		f.logf("%v at %v, priority %d", key, f.machine.Since(start), priority)
		return pass(key)
	})
	return q
}

// loggingStore logs what a reflector does to it.
type loggingStore struct {
	cache.ReflectorStore
	*fixture
}

func (s loggingStore) Update(object any) error {
	value, _, err := unstructured.NestedString(object.(*unstructured.Unstructured).Object, "data", "value")
	s.logf("update to %s", value)
	return err
}

func (s loggingStore) Replace(objects []any, _ string) error {
	s.logf("list of %d at %v", len(objects), s.machine.Since(start))
	return nil
}

func succeed(any) error { return nil }

func TestAQueueHoldsAKeyOnceAtItsHighestPriorityAndEarliestTime(t *testing.T) {
	f := newFixture(t)
	q := f.queue(succeed)
	q.Add(5, time.Minute, "a")
	q.Add(1, time.Second, "a")
	q.Add(0, time.Hour, "a")
	q.Add(0, 0, "b", "b")
	q.Add(1, 0, "c")
	if q.Len() != 2 {
		t.Errorf("%d keys are ready, want 2", q.Len())
	}
	f.expect(2*time.Hour, "c at 0s, priority 1", "b at 0s, priority 0", "a at 1s, priority 5")
}

func TestAFailedKeyBacksOffUntilItSucceeds(t *testing.T) {
	f := newFixture(t)
	failures := 2
	q := f.queue(func(any) error {
		failures--
		if failures >= 0 {
			return errors.New("failed")
		}
		return nil
	})
	q.Add(3, 0, "a")
	f.expect(time.Second, "a at 0s, priority 3", "a at 20ms, priority 3", "a at 60ms, priority 3")
	failures = 1
	q.Add(0, 0, "a")
	f.expect(time.Second, "a at 1s, priority 0", "a at 1.02s, priority 0")
}

func TestAKeyThatIsAddedDuringItsPassComesAgainAfterwards(t *testing.T) {
	f := newFixture(t)
	var q process.Queue
	q = f.queue(func(any) error {
		if len(f.log) == 1 {
			q.Add(0, 0, "a", "b")
			f.logf("meanwhile %v", f.machine.Steps())
		}
		return nil
	})
	q.Add(0, 0, "a")
	f.expect(0, "a at 0s, priority 0", "meanwhile [hub: queue handles b]", "a at 0s, priority 0", "b at 0s, priority 0")
}

func TestStepsDoNotDependOnTheOrderOfTheirMaking(t *testing.T) {
	stepsOf := func(names ...string) string {
		m := machine.New(start)
		for _, name := range names {
			p := m.Start(name)
			for _, name := range names {
				p.Go(name, func() {})
				p.Watch(p.Context(), process.Watch{Name: name})
				q := p.NewQueue(p.Context(), name)
				q.Add(0, 0, names[0], names[1])
				q.Work(1, nil)
			}
		}
		return fmt.Sprint(m.Steps())
	}
	if diff := cmp.Diff(stepsOf("a", "b"), stepsOf("b", "a")); diff != "" {
		t.Error(diff)
	}
}

func TestTimersFireOnceAtTheirTimeUnlessStopped(t *testing.T) {
	f := newFixture(t)
	fire := func() { f.logf("%v", f.machine.Since(start)) }
	f.process.AfterFunc(time.Hour, fire)
	f.process.AfterFunc(time.Minute, fire)
	f.process.AfterFunc(time.Second, fire)()
	f.expect(2*time.Hour, "1m0s", "1h0m0s")
	if next, found := f.machine.NextDeadline(); found {
		t.Errorf("something is due at %v", next)
	}
}

func TestStepsNestOnlySoDeep(t *testing.T) {
	f := newFixture(t)
	deepest := 0
	f.machine.Intercept = func(_ *machine.Process, _ apiserver.Request, serve func() error) error {
		deepest = max(deepest, f.machine.Depth())
		if steps := f.machine.Steps(); len(steps) > 0 {
			steps[0].Run()
		}
		return serve()
	}
	hub := f.process.NewManager(f.server).Uncached()
	for i := range 2 * machine.MaxDepth {
		f.process.Go("create", func() { f.check(hub.Create(t.Context(), configMap(fmt.Sprint(i), ""))) })
	}
	f.expect(0)
	if created := len(apiserver.FindAll[corev1.ConfigMap](f.server, "")); deepest != machine.MaxDepth || created != 2*machine.MaxDepth {
		t.Errorf("%d tasks ran, %d of them at once", created, deepest)
	}
}

func TestAProcessThatIsKilledBetweenTwoWritesDoesNothingMore(t *testing.T) {
	f := newFixture(t)
	hub := f.process.NewManager(f.server).Uncached()
	f.server.OnChange(func(c apiserver.Change) {
		f.logf("stored %s", c.New.Name)
		f.process.Kill()
	})
	f.queue(func(any) error {
		for _, name := range []string{"first", "second"} {
			_ = hub.Create(t.Context(), configMap(name, "")) // the log shows what arrived
		}
		f.process.Go("task", func() { f.logf("task") })
		f.process.AfterFunc(0, func() { f.logf("timer") })
		return errors.New("failed")
	}).Add(0, 0, "a", "b")
	f.expect(time.Hour, "a at 0s, priority 0", "stored first")
}

// watch starts a watch of ConfigMaps that logs what it does to its store.
func (f *fixture) watch(ctx context.Context) *machine.Watch {
	objects := f.process.Connect(f.server).Dynamic().Resource(corev1.SchemeGroupVersion.WithResource("configmaps"))
	f.process.Watch(ctx, process.Watch{Name: "configmaps", Store: loggingStore{fixture: f}, Source: &cache.ListWatch{
		WatchFuncWithContext: objects.Watch,
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return objects.List(ctx, options)
		},
	}})
	return f.process.Watches()[0]
}

func TestAWatchRecoversAsAReflectorDoes(t *testing.T) {
	refuseOnce := func(f *fixture, _ *machine.Watch) {
		f.machine.Intercept = func(*machine.Process, apiserver.Request, func() error) error {
			f.machine.Intercept = nil
			return apierrors.NewInternalError(errors.New("refused"))
		}
		f.process.Watches()[0].Break()
	}
	outage := func(f *fixture, _ *machine.Watch) {
		f.server.SetReachable("hub", false)
		f.process.AfterFunc(500*time.Millisecond, func() { f.server.SetReachable("hub", true) })
	}
	for _, c := range []struct {
		name    string
		disturb func(*fixture, *machine.Watch)
		want    []string
	}{
		{"a broken one resumes", func(_ *fixture, w *machine.Watch) { w.Break() }, []string{"update to 2", "update to 3"}},
		{"it resumes after an outage", outage, []string{"update to 2", "update to 3"}},
		{"an expired one lists", func(_ *fixture, w *machine.Watch) { w.Expire() }, []string{"list of 1 at 0s"}},
		{"a refused one lists after a while", refuseOnce, []string{"list of 1 at 200ms"}},
		{"a held one does nothing", func(_ *fixture, w *machine.Watch) { w.Hold() }, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			f.set("a", "1")
			w := f.watch(t.Context())
			f.expect(0, "list of 1 at 0s")
			f.set("a", "2")
			f.set("a", "3")
			c.disturb(f, w)
			f.expect(time.Minute, c.want...)
		})
	}
}

func TestAWatchEndsWithItsContext(t *testing.T) {
	f := newFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	f.watch(ctx)
	cancel()
	f.expect(time.Minute)
}

func TestAwaitRunsWatchesOnlyUntilItsConditionHolds(t *testing.T) {
	f := newFixture(t)
	f.set("a", "1")
	f.watch(t.Context())
	f.expect(0, "list of 1 at 0s")
	f.set("a", "2")
	f.set("a", "3")
	f.check(f.process.Await(t.Context(), time.Second, func() bool { return len(f.log) > 0 }))
	if !slices.Equal(f.log, []string{"update to 2"}) {
		t.Errorf("it ran %v", f.log)
	}
	f.server.SetReachable("hub", false)
	if f.process.Await(t.Context(), time.Minute, func() bool { return false }) == nil {
		t.Error("it succeeds with a condition that never holds")
	}
}

func (f *fixture) read(reader client.Reader, name string) string {
	var object corev1.ConfigMap
	if err := reader.Get(f.Context(), client.ObjectKey{Namespace: "default", Name: name}, &object); err != nil {
		return string(apierrors.ReasonForError(err))
	}
	return object.Data["value"]
}

func TestTheCacheLagsButForOwnWritesAndAfterCatchingUp(t *testing.T) {
	f := newFixture(t)
	mgr, ctx := f.process.NewManager(f.server), t.Context()
	reads := func(name, wantCache, wantClient string) {
		t.Helper()
		if cached, own := f.read(mgr.Cache(), name), f.read(mgr.Client(), name); cached != wantCache || own != wantClient {
			t.Errorf("the cache has %q and the client %q, want %q and %q", cached, own, wantCache, wantClient)
		}
	}
	f.set("a", "1")
	reads("a", "1", "1")
	f.set("a", "2")
	reads("a", "1", "1")
	f.check(mgr.CatchUp(ctx, configMap("a", "")))
	reads("a", "2", "2")
	f.check(mgr.Client().Update(ctx, configMap("a", "3")))
	reads("a", "2", "3")
	f.check(mgr.Client().Delete(ctx, configMap("a", "")))
	reads("a", "3", "NotFound")

	f.set("b", "1")
	f.process.Watches()[0].Hold()
	if err := mgr.CatchUp(ctx, configMap("b", "")); !errors.Is(err, barrier.ErrBehind) {
		t.Errorf("catching up through a held watch gives %v", err)
	}
}

func TestIndexesAndHandlersFollowTheCache(t *testing.T) {
	f := newFixture(t)
	mgr, ctx := f.process.NewManager(f.server), t.Context()
	value := func(object any) string { return object.(*corev1.ConfigMap).Data["value"] }
	f.check(mgr.IndexField(ctx, &corev1.ConfigMap{}, "value", func(object client.Object) []string { return []string{value(object)} }))
	f.check(mgr.OnChange(ctx, &corev1.ConfigMap{}, cache.ResourceEventHandlerDetailedFuncs{
		AddFunc:    func(object any, initial bool) { f.logf("add %s, initial: %t", value(object), initial) },
		UpdateFunc: func(old, object any) { f.logf("%s to %s", value(old), value(object)) },
		DeleteFunc: func(object any) { f.logf("delete a %T", object) },
	}))
	f.set("a", "1")
	f.expect(0, "add 1, initial: true")
	f.set("a", "2")
	f.set("b", "1")
	f.expect(0, "1 to 2", "add 1, initial: false")

	var list corev1.ConfigMapList
	f.check(mgr.Cache().List(ctx, &list, client.MatchingFields{"value": "1"}))
	if len(list.Items) != 1 || list.Items[0].Name != "b" || list.Items[0].ManagedFields != nil {
		t.Errorf("the index has %v", list.Items)
	}

	f.check(f.server.Writer("user").Delete(apiserver.RefOf[corev1.ConfigMap]("default", "a")))
	f.process.Watches()[0].Expire()
	f.expect(0, "1 to 1", "delete a cache.DeletedFinalStateUnknown")
}

func TestOnlyALeaderWorksAndAFailedTaskEndsIt(t *testing.T) {
	f := newFixture(t)
	mgr := f.process.NewManager(f.server)
	mgr.Standby = true
	q := mgr.NewQueue(t.Context(), "queue")
	q.Add(0, 0, "a")
	f.check(mgr.Serve(q, 1, func(context.Context, any) error {
		f.logf("pass, leading: %t", mgr.Leads())
		return nil
	}))
	f.expect(time.Hour)
	mgr.Standby = false
	f.expect(0, "pass, leading: true")

	f.machine.OnError = func(_ machine.Step, err error) { f.logf("%v", err) }
	f.check(mgr.OnLead(func(context.Context) error { return errors.New("failed") }))
	f.expect(0, "failed")
	if f.process.Alive() {
		t.Error("the process lives on")
	}
}

// BenchmarkSteps lists the steps of a process that has as many watches and keys as a simulated hub.
func BenchmarkSteps(b *testing.B) {
	f := newFixture(nil)
	q := f.queue(succeed)
	for i := range 60 {
		f.watch(b.Context())
		q.Add(0, time.Hour, i)
	}
	if _, err := f.machine.RunUntilIdle(1000); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		f.machine.Steps()
	}
}

func TestAReaderThatModifiesASharedObjectIsFoundOut(t *testing.T) {
	f := newFixture(t)
	mgr, ctx := f.process.NewManager(f.server), t.Context()
	f.set("a", "1")
	shared := configMap("a", "")
	f.check(mgr.Cache().Get(ctx, client.ObjectKeyFromObject(shared), shared, client.UnsafeDisableDeepCopy))
	shared.Data["added"] = "by a reader"
	f.set("a", "2")
	defer func() {
		if got := fmt.Sprint(recover()); !strings.Contains(got, "a reader has modified the cached *v1.ConfigMap") {
			t.Errorf("the panic is %s", got)
		}
	}()
	f.check(mgr.CatchUp(ctx, configMap("a", "")))
}
