package plan

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

const (
	tiers = "targets: [{apiVersion: apps/v1, kind: Deployment, name: db}, {apiVersion: apps/v1, kind: Deployment, name: web, level: 1}]"
	night = `{name: night, start: "0 22 * * *", duration: 8h, sleep: true}`
	day   = `{name: day, start: "0 8 * * *", duration: 10h, minReplicas: 6}`
)

var deployments = model.Kind{
	GVK: appsv1.SchemeGroupVersion.WithKind("Deployment"), Namespaced: true, Scalable: true, CountsReady: true, ReplicasPath: []string{"spec", "replicas"},
}

// at is an hour of the first day, in UTC. Those from 24 on are of the next.
func at(hour int) time.Time { return time.Date(2027, 1, 4, hour, 0, 0, 0, time.UTC) }

func refOf(name string) model.Ref { return model.NewRef("apps/v1", "Deployment", "shop", name) }

func planOf(name, spec string) *windows.Plan {
	return new(build.YAML[windows.Plan](`{metadata: {namespace: shop, name: ` + name + `, generation: 1}, spec: {` + spec + `}}`))
}

// scene is a plan, the Deployments db and web with bases of 2 and 4, and the parts that the writer of replicas, the
// bindings and the pods play. Each member gets an equal share.
type scene struct {
	Snapshot
	now    time.Time
	others []windows.Plan
	bases  map[string]int32
	// frozen workloads are left as they are, and pods fixes how many are ready in each copy of a workload.
	frozen map[string]bool
	pods   map[string]int32

	// history has each change of a copy's count, as in "web=0" or "web=0 in east".
	history, events []string
}

// newScene begins at 20:00. Without members, it is standalone.
func newScene(spec string, members ...string) *scene {
	s := &scene{
		Snapshot: Snapshot{
			Plan: planOf("hours", spec), Standalone: len(members) == 0, Workloads: map[model.Ref]Workload{},
			Kinds: map[schema.GroupKind]KindAnswer{deployments.GVK.GroupKind(): {Kind: deployments}},
		},
		now: at(20), bases: map[string]int32{"db": 2, "web": 4}, frozen: map[string]bool{}, pods: map[string]int32{},
	}
	for _, name := range members {
		s.Clusters = append(s.Clusters, *build.Cluster(name).Obj())
	}
	for name := range s.bases {
		object := build.Object(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop, name: ` + name + `}, spec: {}}`)
		s.Workloads[refOf(name)] = Workload{Object: object, Kind: deployments}
		if !s.Standalone {
			s.annotate(name, policyv1alpha1.ClusterPropagationPolicyNameAnnotation, "all")
		}
		s.follow(name)
	}
	s.history = nil
	return s
}

func (s *scene) annotate(name, key, value string) {
	_ = unstructured.SetNestedField(s.Workloads[refOf(name)].Object.Object, value, "metadata", "annotations", key)
}

func (s *scene) change(name string, edit func(*Workload)) {
	workload := s.Workloads[refOf(name)]
	edit(&workload)
	s.Workloads[refOf(name)] = workload
}

func (s *scene) edit(spec string) {
	s.Plan.Spec = planOf("hours", spec).Spec
	s.Plan.Generation++
}

func (s *scene) delete() { s.Plan.DeletionTimestamp = &metav1.Time{Time: s.now} }

func (s *scene) plans() []windows.Plan { return append([]windows.Plan{*s.Plan}, s.others...) }

// follow brings a workload and its copies within the bounds that are stored.
func (s *scene) follow(name string) {
	workload, exists := s.Workloads[refOf(name)]
	if !exists || s.frozen[name] {
		return
	}
	limits := windows.Resolve(s.plans(), workload.Object)
	base := s.bases[name]
	count := limits.Fleet().Clamp(base)
	_ = unstructured.SetNestedField(workload.Object.Object, int64(count), "spec", "replicas")
	s.annotate(name, replicas.Annotation, replicas.Record{Base: &base, Written: &count}.String())

	unstructured.RemoveNestedField(workload.Object.Object, "metadata", "labels", replicas.HeldLabel)
	if s.Standalone && limits.Fleet().Sleep {
		workload.Object.SetLabels(map[string]string{replicas.HeldLabel: fmt.Sprint(base)})
		s.annotate(name, replicas.HeldByAnnotation, replicas.SleepPrefix+limits.Fleet().Plan)
	}

	before := workload.Reports
	workload.Delivery = &delivery.Plan{Origin: delivery.Origin{Placed: true}, Targets: map[string]delivery.Target{}}
	workload.Reports = map[string]delivery.Report{}
	place := func(cluster string, order delivery.Target) {
		has := order.Window.Clamp(order.Share)
		ready, fixed := s.pods[name]
		if !fixed {
			ready = has
		}
		status := fmt.Appendf(nil, `{"replicas":%d,"readyReplicas":%d}`, max(has, ready), ready)
		workload.Delivery.Targets[cluster] = order
		workload.Reports[cluster] = delivery.Report{State: delivery.Applied, Known: true, Copy: &delivery.Copy{Instance: replicas.Instance{Count: &has}, Status: status}}
		if was := before[cluster].Copy; was == nil || *was.Count != has {
			s.history = append(s.history, fmt.Sprintf("%s=%d%s", name, has, windows.InCluster(cluster)))
		}
	}
	if s.Standalone {
		place("", delivery.Target{Share: count})
	}
	for _, cluster := range s.Clusters {
		workload.Delivery.Origin.Window = limits.Fleet()
		place(cluster.Name, delivery.Target{Share: count / int32(len(s.Clusters)), Window: limits.In(cluster.Name)})
	}
	s.Workloads[refOf(name)] = workload
}

// pass decides, stores the outcome as JSON, and has the workloads follow.
func (s *scene) pass() Outcome {
	s.Plans = s.plans()
	outcome := Decide(s.Snapshot, s.now)
	s.Memory = outcome.Memory
	if outcome.AddFinalizer {
		s.Plan.Finalizers = []string{Finalizer}
	}
	if outcome.Status != nil {
		text, _ := json.Marshal(outcome.Status)
		s.Plan.Status = build.YAML[scalingv1alpha1.ScalingPlanStatus](string(text))
	}
	if outcome.RemoveFinalizer {
		s.Plan.Finalizers = nil
	}
	for _, event := range outcome.Events {
		s.events = append(s.events, event.Reason+": "+event.Message)
	}
	s.follow("db")
	s.follow("web")
	return outcome
}

// settle runs passes from a time on until they have come to rest, and returns what they did to the copies.
func (s *scene) settle(from time.Time) string {
	s.now, s.history = from, nil
	for range 7 {
		s.pass()
		s.now = s.now.Add(coalesce)
	}
	return strings.Join(s.history, ", ")
}

func (s *scene) verdict(conditionType string) string {
	condition := meta.FindStatusCondition(s.Plan.Status.Conditions, conditionType)
	return condition.Reason + ": " + condition.Message
}

// status returns the zero value for a workload that is no target.
func (s *scene) status(name string) scalingv1alpha1.TargetStatus {
	i := slices.IndexFunc(s.Plan.Status.Targets, func(t scalingv1alpha1.TargetStatus) bool { return t.Name == name })
	if i < 0 {
		return scalingv1alpha1.TargetStatus{}
	}
	return s.Plan.Status.Targets[i]
}

// targets reads like "db 0 of 2, web 0 of 4", with -1 for a count or a base that is not stated.
func (s *scene) targets() string {
	var targets []string
	for _, t := range s.Plan.Status.Targets {
		targets = append(targets, fmt.Sprintf("%s %d of %d", t.Name, ptr.Deref(t.Replicas, -1), ptr.Deref(t.Base, -1)))
	}
	return strings.Join(targets, ", ")
}
