package clusterplan

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/plan"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

var noon = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

// scene has the parent nights, and namespaces that it selects.
func scene(namespaces ...string) Snapshot {
	s := Snapshot{Name: "nights", Parent: new(build.YAML[ClusterPlan](`{metadata: {name: nights, uid: one, generation: 1, finalizers: [` + plan.Finalizer + `]},
		spec: {namespaceSelector: {matchLabels: {env: staging}}, targets: [{apiVersion: apps/v1, kind: Deployment, selector: {}}],
		windows: [{name: night, start: "0 22 * * *", duration: 8h, sleep: true}]}}`))}
	for _, name := range namespaces {
		s.Namespaces = append(s.Namespaces, corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"env": "staging"}}})
	}
	return s
}

// keep stores a namespace's plan as the API server would, with a Ready condition.
func (s *Snapshot) keep(namespace, reason, message string) *windows.Plan {
	text, _ := json.Marshal(NewPlan(Template(s.Parent), namespace, nil))
	stored := build.YAML[windows.Plan](string(text))
	stored.Generation = 1
	stored.Status.Conditions = []metav1.Condition{{Type: scalingv1alpha1.ConditionReady, Reason: reason, Message: message, ObservedGeneration: 1}}
	s.Plans = append(s.Plans, stored)
	return &s.Plans[len(s.Plans)-1]
}

func describe(writes []Write) (lines []string) {
	for _, w := range writes {
		switch {
		case w.Stored == nil:
			lines = append(lines, "create "+w.Namespace+"/"+w.Wanted.Name)
		case w.Wanted == nil:
			lines = append(lines, "delete "+w.Namespace+"/"+w.Stored.Name)
		default:
			lines = append(lines, "update "+w.Namespace+"/"+w.Stored.Name)
		}
	}
	return lines
}

func TestWhichPlansAreWritten(t *testing.T) {
	gone := &metav1.Time{Time: noon}
	for name, c := range map[string]struct {
		change func(s *Snapshot, kept *windows.Plan)
		want   []string
	}{
		"nothing has changed": {change: func(*Snapshot, *windows.Plan) {}},
		"a team's pause":      {change: func(_ *Snapshot, kept *windows.Plan) { kept.Spec.PausedUntil = gone }},
		"the parent's pause":  {func(s *Snapshot, _ *windows.Plan) { s.Parent.Spec.PausedUntil = gone }, []string{"update a/cluster.nights"}},
		"a parent made again": {func(s *Snapshot, _ *windows.Plan) { s.Parent.UID = "two" }, []string{"update a/cluster.nights"}},
		"no parent":           {func(s *Snapshot, _ *windows.Plan) { s.Parent = nil }, []string{"delete a/cluster.nights"}},
		"a time with a fraction of a second": {change: func(s *Snapshot, _ *windows.Plan) {
			s.Parent.Spec.PausedUntil, s.Plans = &metav1.Time{Time: noon.Add(time.Millisecond)}, nil
			s.keep("a", "", "")
		}},
		"a selector of everything": {func(s *Snapshot, _ *windows.Plan) {
			s.Parent.Spec.NamespaceSelector = &metav1.LabelSelector{}
			s.Namespaces = scene("a", "default", "kube-system", "kube-public", "tideway-system", "karmada-cluster", "karmada-es-east").Namespaces
		}, []string{"create default/cluster.nights"}},
		"no selector takes no namespace, and keeps its own": {func(s *Snapshot, _ *windows.Plan) {
			s.Parent.Spec.NamespaceSelector, s.Namespaces = nil, scene("a", "b").Namespaces
		}, []string{"update a/cluster.nights"}},
		"a namespace that is being deleted":   {change: func(s *Snapshot, _ *windows.Plan) { s.Namespaces[0].DeletionTimestamp, s.Plans = gone, nil }},
		"a plan that is being deleted":        {change: func(_ *Snapshot, kept *windows.Plan) { kept.DeletionTimestamp = gone }},
		"a team's plan of the same name":      {func(_ *Snapshot, kept *windows.Plan) { kept.Spec.ClusterPlan = nil }, []string{"create a/cluster.nights.2"}},
		"another parent's plan of that name":  {func(_ *Snapshot, kept *windows.Plan) { kept.Spec.ClusterPlan.Name = "x" }, []string{"create a/cluster.nights.2"}},
		"a second name, once the first frees": {change: func(_ *Snapshot, kept *windows.Plan) { kept.Name += ".2" }},
		"two plans":                           {func(s *Snapshot, _ *windows.Plan) { s.keep("a", "", "").Name += ".2" }, []string{"delete a/cluster.nights.2"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := scene("a")
			c.change(&s, s.keep("a", "", ""))
			if diff := cmp.Diff(c.want, describe(Decide(s, noon).Writes)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestTheStatusOfAThousandNamespacesIsSmallAndPaced(t *testing.T) {
	s := scene()
	for i := range 1000 {
		name := fmt.Sprintf("team-%03d", i)
		s.Namespaces = append(s.Namespaces, scene(name).Namespaces...)
		s.keep(name, scalingv1alpha1.ReasonInvalidTarget, strings.Repeat("long ", 1000)).Spec.PausedUntil = &metav1.Time{Time: noon.Add(time.Hour)}
	}
	first := Decide(s, noon)
	text, _ := json.Marshal(first.Status)
	if got := first.Status; got.Namespaces != 1000 || got.WokenNamespaces != 1000 || got.ProblemNamespaces != 1000 || len(text) > 16<<10 {
		t.Fatalf("the status has %d bytes: %.1000s", len(text), text)
	}
	if message := readyOf(first.Status.Conditions).Message; !strings.HasPrefix(message, "in 1000 namespaces, such as team-000: long") {
		t.Errorf("Ready says %q", message)
	}

	s.Parent.Status, s.Memory = *first.Status, first.Memory
	s.Plans[0].Spec.PausedUntil = nil
	if soon := Decide(s, noon.Add(time.Second)); soon.Status != nil || !soon.Again.Equal(noon.Add(coalesce)) {
		t.Errorf("a second later it writes %v, and looks again at %s", soon.Status, soon.Again)
	}
	if later := Decide(s, noon.Add(coalesce)); later.Status == nil || later.Status.WokenNamespaces != 999 {
		t.Errorf("when the write is due, it is %v", later.Status)
	}
}

func TestReadyWaitsForTheNamespacesOnlyAfterAnEdit(t *testing.T) {
	s := scene("a", "b")
	s.keep("a", scalingv1alpha1.ReasonInEffect, "no window is open")
	unjudged := s.keep("b", scalingv1alpha1.ReasonInEffect, "no window is open")
	reason := func(generation int64) string {
		unjudged.Generation = generation
		if status := Decide(s, noon).Status; status != nil {
			s.Parent.Status = *status
		}
		return readyOf(s.Parent.Status.Conditions).Reason
	}
	got := []string{reason(2), reason(1), reason(2)}
	s.Parent.Generation++
	got = append(got, reason(2))
	if diff := cmp.Diff([]string{"UpdatingNamespaces", "InEffect", "InEffect", "UpdatingNamespaces"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAClusterScalingPlanPassesOnEveryFieldOfAPlan(t *testing.T) {
	parent := scene().Parent
	parent.Spec.TimeZone, parent.Spec.Priority, parent.Spec.Suspend = "Europe/Oslo", 3, true
	theirs, passed := reflect.ValueOf(parent.Spec), reflect.ValueOf(Template(parent).Spec)
	for field, value := range passed.Fields() {
		if field.Name == "ClusterPlan" || field.Name == "PausedUntil" {
			continue
		}
		if own := theirs.FieldByName(field.Name); !own.IsValid() || own.IsZero() || !reflect.DeepEqual(own.Interface(), value.Interface()) {
			t.Errorf("%s is not passed on", field.Name)
		}
	}
}
