package apiserver_test

// What a real server does too is tested in package contract. These tests are about what only a simulation needs.

import (
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	clocktesting "k8s.io/utils/clock/testing"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
)

var (
	web        = apiserver.RefOf[appsv1.Deployment]("default", "web")
	configMaps = corev1.SchemeGroupVersion.WithResource("configmaps")
)

func newServer() *apiserver.Server {
	clock := clocktesting.NewFakePassiveClock(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
	return apiserver.New(apiserver.Options{Name: "hub", Clock: clock, TidewayAPI: true})
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "default", Name: name} }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func applyWeb(replicas int) []byte {
	return fmt.Appendf(nil, `{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"web","labels":{"app":"web"},"annotations":{"hash":"%d"}},
		"spec":{"replicas":%[1]d,"selector":{"matchLabels":{"app":"web"}},"template":{"metadata":{"labels":{"app":"web"}},
		"spec":{"containers":[{"name":"web","image":"web:1","resources":{"requests":{"cpu":"100m"}}}]}}}}`, replicas)
}

func TestEveryClientPassesTheInterceptor(t *testing.T) {
	ctx, secret := t.Context(), &corev1.Secret{ObjectMeta: named("a")}
	secrets := corev1.SchemeGroupVersion.WithResource("secrets")
	label := []byte(`{"metadata":{"labels":{"a":"b"}}}`)
	writes := map[string]func(*apiserver.Client) error{
		"dynamic": func(c *apiserver.Client) error {
			_, err := c.Dynamic().Resource(secrets).Namespace("default").Patch(ctx, "a", types.MergePatchType, label, metav1.PatchOptions{})
			return err
		},
		"metadata": func(c *apiserver.Client) error {
			return c.Metadata().Resource(secrets).Namespace("default").Delete(ctx, "a", metav1.DeleteOptions{})
		},
		"typed, directly": func(c *apiserver.Client) error {
			_, err := c.Typed().CoreV1().Namespaces().Patch(ctx, "default", types.MergePatchType, label, metav1.PatchOptions{})
			return err
		},
		"typed, as JSON": func(c *apiserver.Client) error {
			return c.Typed().CoreV1().Secrets("default").Delete(ctx, "a", metav1.DeleteOptions{})
		},
		"controller-runtime": func(c *apiserver.Client) error { return c.ControllerRuntime(nil).Delete(ctx, secret) },
	}
	for _, c := range []struct {
		name        string
		intercept   func(s *apiserver.Server, serve func() error) error
		want        error
		takesEffect bool
	}{
		{"served", func(_ *apiserver.Server, serve func() error) error { return serve() }, nil, true},
		{"refused", func(*apiserver.Server, func() error) error { return apiserver.ErrNoAnswer }, apiserver.ErrNoAnswer, false},
		{"answer lost", func(_ *apiserver.Server, serve func() error) error {
			return errors.Join(serve(), apiserver.ErrNoAnswer)
		}, apiserver.ErrNoAnswer, true},
		{"cut off in flight", func(s *apiserver.Server, serve func() error) error {
			s.SetReachable("agent", false)
			return serve()
		}, apiserver.ErrUnreachable, false},
	} {
		for name, write := range writes {
			t.Run(c.name+"/"+name, func(t *testing.T) {
				s := newServer()
				must(s.Writer("user").Create(secret))
				before := s.Version()
				var requests []apiserver.Request
				err := write(s.Connect("agent", func(request apiserver.Request, serve func() error) error {
					requests = append(requests, request)
					return c.intercept(s, serve)
				}))
				if changed := s.Version() != before; !errors.Is(err, c.want) || changed != c.takesEffect {
					t.Errorf("the error is %v, and it took effect: %t", err, changed)
				}
				if len(requests) != 1 || !requests[0].IsWrite() {
					t.Errorf("the interceptor saw %v", requests)
				}
			})
		}
	}
}

func TestOnlyTheClientsThatAreCutOffLoseTheirWatches(t *testing.T) {
	s := newServer()
	hub := must(s.Connect("hub", nil).WatchStored(t.Context(), configMaps, ""))
	agent := must(s.Connect("agent", nil).WatchStored(t.Context(), configMaps, ""))
	must(s.Writer("user").Create(&corev1.ConfigMap{ObjectMeta: named("a")}))
	s.SetReachable("hub", false)
	if !hub.Ended() || !agent.Pending() {
		t.Errorf("the hub's watch has ended: %t; the agent's has its event: %t", hub.Ended(), agent.Pending())
	}
	s.SetReachable(apiserver.Everyone, false)
	if !agent.Ended() {
		t.Error("a watch outlives an outage")
	}
}

func TestHooksSeeWhoChangedWhat(t *testing.T) {
	s := newServer()
	replicas := func(o *apiserver.Object) any {
		if o == nil {
			return nil
		}
		return o.Int("spec", "replicas")
	}
	var changes []string
	s.OnChange(func(c apiserver.Change) {
		changes = append(changes, fmt.Sprint(c.Writer, " ", c.Verb, " ", replicas(c.Old), replicas(c.New)))
	})
	tooMany := apierrors.NewBadRequest("too many")
	s.Admit = func(c apiserver.Change) error {
		if c.Object().Int("spec", "replicas") > 5 {
			return tooMany
		}
		return nil
	}
	deployments, user := s.Connect("agent", nil).Typed().AppsV1().Deployments("default"), s.Writer("user")
	for range 2 {
		must(deployments.Patch(t.Context(), "web", types.ApplyPatchType, applyWeb(2), metav1.PatchOptions{FieldManager: "tideway"}))
	}
	if err := user.Scale(web, 6); !errors.Is(err, tooMany) {
		t.Errorf("a refused write gives %v", err)
	}
	must(apiserver.Edit(user, "default", "web", func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32(3)) }))
	must(0, user.Delete(web))
	if diff := cmp.Diff([]string{"agent apply <nil> 2", "user update 2 3", "user delete 3 <nil>"}, changes); diff != "" {
		t.Error(diff)
	}
}

func TestNoClientCanModifyWhatIsStored(t *testing.T) {
	s := newServer()
	data := map[string]any{"key": "stored"}
	object := &unstructured.Unstructured{Object: map[string]any{"metadata": map[string]any{"name": "a"}, "data": data}}
	c := s.Connect("hub", nil)
	answer := must(c.Dynamic().Resource(configMaps).Namespace("default").Create(t.Context(), object, metav1.CreateOptions{}))
	var list corev1.ConfigMapList
	must(0, c.ControllerRuntime(nil).List(t.Context(), &list))
	data["key"], answer.Object["data"].(map[string]any)["key"], list.Items[0].Data["key"] = "sent", "answered", "listed"

	stored := s.Get(apiserver.RefOf[corev1.ConfigMap]("default", "a"))
	if untyped, typed := stored.Text("data", "key"), apiserver.As[corev1.ConfigMap](stored).Data["key"]; untyped != "stored" || typed != "stored" {
		t.Errorf("it holds %q, and as a Go type %q", untyped, typed)
	}
	must(s.Writer("user").Patch(stored.Ref, map[string]any{"data": map[string]any{"key": "patched"}}))
	if got := stored.Text("data", "key"); got != "stored" {
		t.Errorf("a patch has made an earlier version hold %q", got)
	}
}

func TestEachCleanupIsOneStep(t *testing.T) {
	s := newServer()
	user := s.Writer("user")
	var owners []metav1.OwnerReference
	for _, name := range []string{"parent", "child", "grandchild"} {
		object := &corev1.ConfigMap{ObjectMeta: named(name)}
		object.OwnerReferences = owners
		owners = []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: name, UID: must(user.Create(object)).UID}}
	}
	must(0, user.Delete(apiserver.RefOf[corev1.ConfigMap]("default", "parent")))
	for _, want := range []string{"child", "grandchild"} {
		due := s.Cleanups()
		if len(due) != 1 || due[0].Object.Name != want {
			t.Fatalf("due are %v, want the deletion of %s", due, want)
		}
		due[0].Run()
		due[0].Run() // no longer due
	}
	if due := s.Cleanups(); len(due) > 0 {
		t.Errorf("still due are %v", due)
	}
}

func TestHandlersAnswerForPodsAndOtherAPIs(t *testing.T) {
	s := newServer()
	must(s.Writer("user").Create(&corev1.Pod{ObjectMeta: named("web-0")}))
	s.PodProxy = func(pod *apiserver.Object, w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, pod.Name, " ", r.URL.Path)
	}
	s.Handle("/apis/metrics.k8s.io/", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "metrics") }))
	client := s.Connect("hub", nil).Typed().Discovery().RESTClient()
	for path, want := range map[string]string{
		"/api/v1/namespaces/default/pods/http:web-0:80/proxy/drain/now": "web-0 /drain/now",
		"/apis/metrics.k8s.io/v1beta1/namespaces/default/pods":          "metrics",
	} {
		if got, err := client.Get().AbsPath(path).DoRaw(t.Context()); string(got) != want {
			t.Errorf("%s answers %q (error: %v)", path, got, err)
		}
	}
	if _, err := client.Get().AbsPath("/api/v1/namespaces/default/pods/web-1/proxy").DoRaw(t.Context()); !apierrors.IsNotFound(err) {
		t.Errorf("a missing pod gives %v", err)
	}
}

func BenchmarkNewServerAndClient(b *testing.B) {
	for b.Loop() {
		newServer().Connect("hub", nil).Typed().AppsV1()
	}
}

// BenchmarkScale makes the four writes of one scale: the binding, the copy, the copy's status and the binding's status.
func BenchmarkScale(b *testing.B) {
	s, ctx := newServer(), b.Context()
	c := s.Connect("hub", nil)
	deployments, bindings := c.Typed().AppsV1().Deployments("default"), c.ControllerRuntime(nil)
	binding := &workv1alpha2.ResourceBinding{ObjectMeta: named("web-deployment")}
	must(0, bindings.Create(ctx, binding))
	count := 0
	for b.Loop() {
		count++
		binding.Spec.Clusters = []workv1alpha2.TargetCluster{{Name: "east", Replicas: int32(count)}, {Name: "west", Replicas: 1}}
		must(0, bindings.Update(ctx, binding))
		must(deployments.Patch(ctx, "web", types.ApplyPatchType, applyWeb(count), metav1.PatchOptions{FieldManager: "tideway"}))
		must(s.Writer("kubelet").SetStatus(web, map[string]any{"replicas": count, "readyReplicas": count})).Typed()
		binding.Status.SchedulerObservedGeneration = binding.Generation
		must(0, bindings.Status().Update(ctx, binding))
	}
}
