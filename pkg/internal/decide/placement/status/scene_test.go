package status

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/interpreter"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

var (
	noon        = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	deployments = model.Kind{GVK: appsv1.SchemeGroupVersion.WithKind("Deployment"), Versions: []string{"v1"}, HasStatus: true}
)

// scene is a Deployment of four replicas, divided over east and west, and the hub's part in committing its status.
type scene struct {
	Snapshot
	// down are the clusters that are not Ready.
	down []string
	// templateErr is the answer to each write of the template.
	templateErr error
}

func newScene() *scene {
	return &scene{Snapshot: Snapshot{
		Plan: &delivery.Plan{
			Ref: model.NewRef("apps/v1", "Deployment", "shop", "web"), GVK: deployments.GVK, Rules: interpreter.For(deployments, nil, nil),
			Targets: map[string]delivery.Target{"east": {Share: 2}, "west": {Share: 2}},
			Origin: delivery.Origin{
				Template: "template", Generation: 1, Binding: "web-deployment", BindingUID: "binding", BindingGeneration: 1,
				Decided: true, Placed: true, Divided: true,
			},
		},
		Reports: map[string]delivery.Report{"east": running(2, 2), "west": running(2, 2)},
		Template: must(decodeObject(must(json.Marshal(build.Object(`{apiVersion: apps/v1, kind: Deployment,
			metadata: {namespace: shop, name: web, uid: template, generation: 1}, spec: {replicas: 4, template: {metadata: {labels: {app: web}}}}}`))))),
		Binding: &bindings.Binding{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web-deployment", UID: "binding", Generation: 1}},
	}}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func decodeObject(text []byte) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	return object, object.UnmarshalJSON(text)
}

// running is a copy whose controller has seen it.
func running(pods, ready int32) delivery.Report {
	status := fmt.Appendf(nil, `{"observedGeneration":1,"replicas":%d,"updatedReplicas":%[1]d,"readyReplicas":%d,"availableReplicas":%[2]d}`, pods, ready)
	return delivery.Report{State: delivery.Applied, Known: true, Copy: &delivery.Copy{Generation: 1, Status: status}}
}

// unobserved is a copy whose controller has yet to see its latest generation.
func unobserved() delivery.Report {
	report := running(2, 2)
	report.Copy.Generation++
	return report
}

// in is a running copy in another state.
func in(state delivery.State, why ...string) delivery.Report {
	report := running(2, 2)
	report.State = state
	for _, message := range why {
		report.Waits = append(report.Waits, model.Waitf("Because", "%s", message))
	}
	return report
}

func (s *scene) silence(cluster string) {
	s.Reports[cluster] = delivery.Report{State: delivery.Disconnected}
	s.down = append(s.down, cluster)
}

// edit gives the template, the binding and the plan a new generation.
func (s *scene) edit() {
	plan := *s.Plan
	plan.Origin.Generation++
	plan.Origin.BindingGeneration++
	s.Plan = &plan
	s.Template.SetGeneration(plan.Origin.Generation)
	s.Binding.Generation = plan.Origin.BindingGeneration
}

type scripts func(function string, arguments ...any) ([]any, error)

func (f scripts) Call(_, function string, arguments ...any) ([]any, error) {
	return f(function, arguments...)
}

// script has one operation of Deployments answered by a function.
func (s *scene) script(field string, answer scripts) {
	customization := build.YAML[interpreter.Customization](`{spec: {target: {apiVersion: apps/v1, kind: Deployment}, customizations: {` + field + `: {luaScript: x}}}}`)
	s.Plan.Rules = interpreter.For(deployments, []interpreter.Customization{customization}, answer)
	for _, report := range s.Reports {
		report.Copy.Whole = []byte("{}")
	}
}

// observe leaves out what Decide has no need of, as the controller does.
func (s *scene) observe(now time.Time) Snapshot {
	snapshot := s.Snapshot
	snapshot.Totals = NewTally(s.Plan, s.Reports, func(cluster string) bool { return !slices.Contains(s.down, cluster) }).Totals()
	if !NeedsDetails(snapshot, now) {
		snapshot.Reports, snapshot.Template, snapshot.Binding = nil, nil, nil
	}
	return snapshot
}

// result is what one pass has done.
type result struct {
	Outcome
	// wrote names the objects in the order of their writes.
	wrote  []string
	events []string
	err    error
}

// pass decides, and stores the outcome as JSON.
func (s *scene) pass(now time.Time) result {
	snapshot := s.observe(now)
	r := result{Outcome: Decide(snapshot, now)}
	if r.Binding != nil {
		s.Binding = throughJSON(r.Binding)
		r.wrote = append(r.wrote, "binding")
	}
	var err error
	if r.Template != nil && r.Template.Patch != nil {
		err = s.templateErr
		if err == nil {
			s.Template = must(decodeObject(must(jsonpatch.MergePatch(must(json.Marshal(s.Template)), r.Template.Patch))))
			r.wrote = append(r.wrote, "template")
		}
	}
	conclusion := Conclude(snapshot, r.Outcome, err)
	s.Memory, r.err = conclusion.Memory, conclusion.Err
	for _, event := range slices.Concat(r.Events, conclusion.Events) {
		r.events = append(r.events, event.Reason)
	}
	return r
}

// flush runs passes, each when the last one asks for it, and returns the one that asks for no other.
func (s *scene) flush(now time.Time) result {
	for {
		r := s.pass(now)
		if r.Again == nil {
			return r
		}
		now = now.Add(r.Again.After)
	}
}

// verdict reads like "Reason: message".
func (s *scene) verdict(conditionType string) string {
	condition := conditionOf(s.Binding.Status, conditionType)
	return condition.Reason + ": " + condition.Message
}

// counts reads like "3/4 at 1", for ready pods, pods and the observed generation.
func (s *scene) counts() string {
	number := func(field string) int64 {
		value, _, _ := unstructured.NestedInt64(s.Template.Object, "status", field)
		return value
	}
	return fmt.Sprintf("%d/%d at %d", number("readyReplicas"), number("replicas"), number("observedGeneration"))
}

// throughJSON sorts the keys of each status, as the API server does.
func throughJSON(b *bindings.Binding) *bindings.Binding {
	fields := must(runtime.DefaultUnstructuredConverter.ToUnstructured(b))
	stored := &bindings.Binding{}
	return must(stored, json.Unmarshal(must(json.Marshal(fields)), stored))
}
