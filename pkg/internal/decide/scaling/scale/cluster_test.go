package scale

import (
	"fmt"
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/autoscale"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/gates"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/rules"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func at(hour int) time.Time { return time.Date(2027, 1, 1, hour, 0, 0, 0, time.UTC) }

type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

// cluster stores a target and its sources, answers requests, and commits outcomes as the controller does.
type cluster struct {
	t fataler
	Snapshot
	now time.Time

	// load is how many replicas the metrics call for. With none, no samples have come.
	load    int32
	samples Samples
	// drained is the count down to which pods have drained.
	drained int32
	// failure is what the API server says to a patch of the target.
	failure error
	// crashes ends a pass after the patch.
	crashes bool

	// writes, events and last are those of the last pass.
	writes, events []string
	last           Outcome
}

// workload is a Deployment or StatefulSet of the namespace shop.
func workload(kind, name string, count int32, metadata string) Workload {
	object := build.Object(fmt.Sprintf("{apiVersion: apps/v1, kind: %s, metadata: {namespace: shop, name: %s, uid: %[2]s, generation: 1, %s}, spec: {replicas: %d}}", kind, name, metadata, count))
	return Workload{Ref: model.RefOf(object), Object: object, Kind: model.Kind{
		GVK: object.GroupVersionKind(), Namespaced: true, Scalable: true, CountsReady: true, ReplicasPath: []string{"spec", "replicas"},
	}}
}

// newCluster is a standalone cluster at 07:00, whose Deployment web has 5 replicas.
func newCluster(t fataler) *cluster {
	return &cluster{t: t, now: at(7), Snapshot: Snapshot{Standalone: true, Autoscaling: autoscale.Defaults(), Target: workload("Deployment", "web", 5, "")}}
}

// onHub makes the target a template that is divided over members, which run these counts as their own.
func (c *cluster) onHub(counts ...int32) {
	c.Standalone = false
	c.Target.Members = membersOf(c.Target, counts...)
}

func membersOf(w Workload, counts ...int32) Members {
	origin := delivery.Origin{Template: w.Object.GetUID(), Generation: 1, Placed: true, Divided: true}
	m := Members{Plan: &delivery.Plan{Origin: origin, Targets: map[string]delivery.Target{}}, Reports: map[string]delivery.Report{}}
	for i, count := range counts {
		name := []string{"east", "west"}[i]
		m.Plan.Targets[name] = delivery.Target{Share: count, Own: true}
		m.Reports[name] = delivery.Report{State: delivery.Applied, Known: true, Fresh: true, Copy: &delivery.Copy{Instance: replicas.Instance{Count: &count}}}
	}
	return m
}

func (c *cluster) targetRef() string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, name: %s}", c.Target.Kind.GVK.GroupVersion(), c.Target.Ref.GroupKind.Kind, c.Target.Ref.Name)
}

// addRules adds a CronFederatedHPA that was created at 07:00.
func (c *cluster) addRules(name string, rules ...string) {
	c.Crons = append(c.Crons, Cron{Rules: new(build.YAML[autoscalingv1alpha1.CronFederatedHPA](fmt.Sprintf(
		"{metadata: {namespace: shop, name: %s, generation: 1, creationTimestamp: '2027-01-01T07:00:00Z'}, spec: {scaleTargetRef: %s, rules: [%s]}}",
		name, c.targetRef(), strings.Join(rules, ", "))))})
}

func rule(hour int, count int32) string {
	return fmt.Sprintf("{name: at%d, schedule: '0 %[1]d * * *', targetReplicas: %d}", hour, count)
}

// addAutoscaler adds a FederatedHPA with bounds of 2 and 10.
func (c *cluster) addAutoscaler(name string) {
	c.Autoscalers = append(c.Autoscalers, build.YAML[autoscalingv1alpha1.FederatedHPA](fmt.Sprintf(`{metadata: {name: %s, generation: 1},
		spec: {scaleTargetRef: %s, minReplicas: 2, maxReplicas: 10,
			metrics: [{type: External, external: {metric: {name: queue}, target: {type: AverageValue, averageValue: 1}}}]}}`, name, c.targetRef())))
}

// openWindow has a plan's status put bounds such as "minReplicas: 8" in force. With none, its window is closed.
func (c *cluster) openWindow(bounds string) {
	level := "{level: 0}"
	if bounds != "" {
		level = "{level: 0, window: day, " + bounds + "}"
	}
	listed := strings.Replace(c.targetRef(), "}", ", level: 0}", 1)
	c.Plans = []windows.Plan{build.YAML[windows.Plan]("{metadata: {namespace: shop, name: hours}, status: {levels: [" + level + "], targets: [" + listed + "]}}")}
}

func (c *cluster) count() int32 { return c.Target.sizes()[replicas.Count] }

func (c *cluster) setCount(count int32) {
	merge(c.Target.Object.Object, map[string]any{"spec": map[string]any{"replicas": int64(count)}})
}

func annotate(object metav1.Object, key, value string) {
	annotations := object.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[key] = value
	object.SetAnnotations(annotations)
}

func merge(object, patch map[string]any) {
	for key, value := range patch {
		fields, isObject := value.(map[string]any)
		switch {
		case value == nil:
			delete(object, key)
		case !isObject:
			object[key] = value
		default:
			if object[key] == nil {
				object[key] = map[string]any{}
			}
			merge(object[key].(map[string]any), fields)
		}
	}
}

func (c *cluster) apply(object *unstructured.Unstructured, patch interface{ Body() ([]byte, error) }) {
	c.t.Helper()
	var fields map[string]any
	body, err := patch.Body()
	if err == nil {
		err = json.Unmarshal(body, &fields)
	}
	if err != nil {
		c.t.Fatalf("the patch %s: %v", body, err)
	}
	merge(object.Object, fields)
}

func (c *cluster) answer(s *Snapshot, request Request) {
	switch request := request.(type) {
	case ReadEditTimes:
		for _, i := range request.Crons {
			s.Crons[i].Edited = new(c.now)
		}
	case StoreStarts:
		for i, starts := range request.Starts {
			s.Crons[i].Starts = starts
			annotate(s.Crons[i].Rules, rules.StartsAnnotation, starts.String())
			c.writes = append(c.writes, "starts")
		}
	case ReadScale:
		s.Target.Scale = new(int32(5))
		c.writes = append(c.writes, "(reads /scale)")
	case ConfirmTarget:
		s.TargetConfirmed = true
	case ReadManagers:
		s.Managers = &Managers{Known: true, Names: []string{"argocd", model.FieldManager}}
	case TakeSamples:
		s.Samples = new(c.samples)
		if count := request.Basis.Count; c.load > 0 {
			s.Samples.Sites = []autoscale.Site{{Share: count, Replicas: count, Pods: make([]corev1.Pod, count), Readings: []autoscale.Reading{{Value: float64(c.load)}}}}
		}
	case ReadEligible:
		s.Eligible = &Eligible{}
	case StoreProposals:
		s.ProposalsStored = new(c.failure == nil)
		if c.failure == nil {
			annotate(&s.Autoscalers[0], autoscale.HistoryAnnotation, request.History.String())
			c.writes = append(c.writes, "proposals")
		}
	case AskGates:
		c.answerGates(&s.Gates.Answers, request.Request)
	}
}

func (c *cluster) answerGates(answers *gates.Answers, request gates.Request) {
	switch request := request.(type) {
	case gates.CallPods:
		answers.Drain = &gates.Verdict{Count: min(max(c.drained, request.Order.Keep), request.Order.Count)}
		if answers.Drain.Count > request.Order.Keep {
			answers.Drain.Waits = model.Waits{model.Waitf(replicas.WaitDrain, "a pod drains").Ending(at(23))}
		}
	case gates.ReadZones:
		answers.Zones = &gates.Zones{}
	case gates.TakeTurn:
		answers.Turn = &gates.Turn{Granted: true, At: c.now}
	}
}

func (c *cluster) pass() {
	c.t.Helper()
	c.writes, c.events = nil, nil
	s := c.Snapshot
	s.Crons = slices.Clone(s.Crons)
	o := Decide(s, c.now)
	for requests := 0; o.Request != nil; requests++ {
		if requests > 10 {
			c.t.Fatalf("it keeps asking for a %T", o.Request)
		}
		c.answer(&s, o.Request)
		o = Decide(s, c.now)
	}
	if o.Patch != nil && c.failure != nil {
		s.PatchFailure = c.failure
		o = Decide(s, c.now)
	}
	c.last = o
	if o.Patch != nil {
		c.apply(c.Target.Object, o.Patch)
		c.writes = append(c.writes, "target")
		if c.crashes {
			return
		}
	}

	events := o.Events
	for _, status := range o.Autoscalers {
		c.Autoscalers[status.Index].Status = status.Status
		c.writes, events = append(c.writes, "autoscaler"), append(events, status.Events...)
	}
	for _, status := range o.Crons {
		c.Crons[status.Index].Rules.Status = status.Status
		c.writes, events = append(c.writes, "rules"), append(events, status.Events...)
	}
	for _, event := range events {
		c.events = append(c.events, event.Reason)
	}
	if o.Tracking != Keep {
		c.Shown = o.Waits
	}
	if o.SyncedCount != nil {
		c.LastSyncedCount = o.SyncedCount
	}
}

// expect makes a pass at an hour, and checks the count after it, its writes, and the reasons of its Events.
func (c *cluster) expect(hour int, count int32, writes, events string) {
	c.t.Helper()
	c.now = at(hour)
	c.pass()
	got := fmt.Sprintf("%d replicas, the writes [%s] and the Events [%s]", c.count(), strings.Join(c.writes, " "), strings.Join(c.events, " "))
	if want := fmt.Sprintf("%d replicas, the writes [%s] and the Events [%s]", count, writes, events); got != want {
		c.t.Fatalf("at %d:00\n got %s\nwant %s", hour, got, want)
	}
}

func (c *cluster) check(what string, got, want any) {
	c.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		c.t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func (c *cluster) expectReady(reason string) {
	c.t.Helper()
	c.check("Ready", meta.FindStatusCondition(c.Crons[0].Rules.Status.Conditions, autoscalingv1alpha1.ConditionReady).Reason, reason)
}

func (c *cluster) expectActive(reason string) {
	c.t.Helper()
	c.check("ScalingActive", autoscale.Condition(c.Autoscalers[0].Status, autoscalingv2.ScalingActive).Reason, reason)
}
