package works

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	workv1alpha1 "github.com/tideway-io/tideway/apis/work/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/copystate"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/interpreter"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// throughTheHub encodes and decodes a Work as storing it would.
func throughTheHub(t *testing.T, work *workv1alpha1.Work) *workv1alpha1.Work {
	t.Helper()
	object, err := Encode(work)
	if err != nil {
		t.Fatal(err)
	}
	text, _ := json.Marshal(object)
	stored := &unstructured.Unstructured{}
	if err := stored.UnmarshalJSON(text); err != nil {
		t.Fatal(err)
	}
	return Decode(stored)
}

func TestTheAgentGetsTheOrderThatTheHubGave(t *testing.T) {
	template := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.com/v1", "kind": "Widget", "metadata": map[string]any{"namespace": "shop", "name": "web"},
		"spec": map[string]any{"size": int64(3), "ratio": 0.5, "big": int64(1) << 60, "text": "<é & \u2028>", "nothing": nil},
	}}
	for _, source := range []string{"", "function Retain(desired, observed) return desired end"} {
		plan := &delivery.Plan{Ref: model.RefOf(template), GVK: template.GroupVersionKind(), ReplicasPath: []string{"spec", "size"}, Rules: interpreter.Retaining(source, nil)}
		manifest, err := render.Render(render.Source{Template: template, ReplicasPath: plan.ReplicasPath, Guarded: true, Overwrite: true, Hooks: plan.Rules.Hooks()}, render.Share{})
		if err != nil {
			t.Fatal(err)
		}
		for _, action := range []delivery.Action{delivery.Apply, delivery.Freeze, delivery.Keep, delivery.Release, delivery.Restore, delivery.Depart(departure.Case{Cause: departure.TemplateDeleted}).Action} {
			plan.Targets = map[string]delivery.Target{"edge": {Action: action, Manifest: manifest, Guarded: true}}
			sent := &workv1alpha1.Work{Spec: SpecOf(copystate.Order{Plan: plan, Cluster: "edge"})}
			sent.Name = Name(plan.Ref)
			stored := throughTheHub(t, sent)
			if Digest(stored.Spec) != Digest(sent.Spec) {
				t.Errorf("the hub would rewrite the Work: %s", cmp.Diff(sent.Spec, stored.Spec))
			}
			got, err := PlanOf(stored, "edge", nil)
			if err != nil {
				t.Fatal(err)
			}
			target := got.Targets["edge"]
			if diff := cmp.Diff(sent.Spec, SpecOf(copystate.Order{Plan: got, Cluster: "edge"})); diff != "" || target.Action != action || action == delivery.Apply && target.Manifest.Merges() != (source != "") {
				t.Errorf("action %d with script %q became %+v: %s", action, source, target, diff)
			}
		}
	}
}

func TestTheHubGetsTheCopyThatTheAgentSaw(t *testing.T) {
	seen := &delivery.Copy{
		Generation: 4, Hub: "hub", Labelled: true, Membership: "m", Hash: render.Hash{Content: "a", Marks: "b"}, Whole: []byte(`{"kind":"Widget"}`),
		Instance: replicas.Instance{UID: "u", ResourceVersion: "7", Count: new(int32(0)), FirstOrdinal: 2, HeldBy: "guard", Saved: "3", Ignored: true},
	}
	stored := throughTheHub(t, &workv1alpha1.Work{Status: workv1alpha1.WorkStatus{Report: workv1alpha1.Report{Copy: describe(seen, true)}}})
	if diff := cmp.Diff(seen, ReportedCopy(stored.Status, "hub"), cmp.AllowUnexported(delivery.Copy{}), cmpopts.EquateComparable(delivery.FieldSet{})); diff != "" {
		t.Error(diff)
	}
}

func TestWorkNamesAreValidAndDistinct(t *testing.T) {
	taken := map[string]bool{}
	for _, ref := range []model.Ref{
		model.NewRef("v1", "Service", "a", "b-c"), model.NewRef("v1", "Service", "a-b", "c"), model.NewRef("v1", "Service", "a", "b.c"),
		model.NewRef("serving.knative.dev/v1", "Service", "a", "b-c"), model.NewRef("v1", "ConfigMap", "a", strings.Repeat("x", 253)),
		model.NewRef("rbac.authorization.k8s.io/v1", "ClusterRole", "", ":System:Réader"),
	} {
		name := Name(ref)
		if problems := validation.IsDNS1123Subdomain(name); len(problems) > 0 || taken[name] {
			t.Errorf("%s gets the name %s, which is taken or invalid: %v", ref, name, problems)
		}
		taken[name] = true
	}
}
