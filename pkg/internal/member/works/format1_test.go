package works

import (
	"strings"
	"testing"

	workv1alpha1 "github.com/tideway-io/tideway/apis/work/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/copystate"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

// The hashes that format 1 gave the manifest of scaledTo: with a count of 2, of the hub's keys, and without a count.
const (
	withTwo      = "3e1c183f1fae8585ceb0"
	marks        = "b00623f57d0b70e8a1ec"
	withoutCount = "db4596a8b0f221177bb9"
)

func scaledTo(t *testing.T, count int32) copystate.Order {
	t.Helper()
	template := build.Object("{apiVersion: apps/v1, kind: Deployment, metadata: {}, spec: {replicas: 6}}")
	plan := &delivery.Plan{Ref: model.RefOf(template), GVK: template.GroupVersionKind(), ReplicasPath: []string{"spec", "replicas"}}
	m, err := render.Render(render.Source{Template: template, ReplicasPath: plan.ReplicasPath, Labels: map[string]string{"id": "a"}}, render.Share{Replicas: &count})
	if err != nil {
		t.Fatal(err)
	}
	plan.Targets = map[string]delivery.Target{"edge": {Manifest: m, Share: count}}
	return copystate.Order{Plan: plan, Cluster: "edge"}
}

func TestWhenACopyOfFormat1IsCurrent(t *testing.T) {
	wanted := scaledTo(t, 2).Target().Manifest
	for name, c := range map[string]struct {
		hash  string
		count int32
		want  bool
	}{
		"applied":                        {withTwo + "." + marks + "." + withoutCount, 2, true},
		"scaled to the count":            {"0123456789abcdef0123." + marks + "." + withoutCount, 2, true},
		"as its agent reports that":      {"." + marks + "." + withoutCount, 2, true},
		"scaled away from the count":     {withTwo + "." + marks + "." + withoutCount, 5, false},
		"of other content":               {withTwo + "." + marks + ".0123456789abcdef0123", 2, false},
		"of another policy":              {withTwo + ".0123456789abcdef0123." + withoutCount, 2, false},
		"applied by its agent from ours": {withoutCount + "-2." + marks, 2, true},
		"before its agent has scaled it": {withoutCount + "-5." + marks, 5, false},
	} {
		status := workv1alpha1.WorkStatus{Report: workv1alpha1.Report{Copy: &workv1alpha1.Copy{Hash: c.hash, Replicas: &c.count}}}
		if got := ReportedCopy(status, "hub").Has(wanted); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

// An agent of format 1 applies when the first part of the order's hash differs from that of the copy's annotation, and
// says that it has applied once they are equal. Given a third part, it would write the scale subresource.
func TestAnAgentOfFormat1SeesEachCount(t *testing.T) {
	for count, want := range map[int32]string{2: withoutCount + "-2." + marks, 0: withoutCount + "-0." + marks} {
		spec := SpecOf(scaledTo(t, count))
		annotation := build.Object(string(spec.Workload.Manifests[0].Raw)).GetAnnotations()[render.HashAnnotation]
		if spec.Order.Hash != want || annotation != want {
			t.Errorf("the order has the hash %s and its manifest %s, want %s", spec.Order.Hash, annotation, want)
		}
	}
}

func TestAnAgentReadsTheManifestThatAPushMemberGets(t *testing.T) {
	order := scaledTo(t, 2)
	want := order.Target().Manifest
	for name, hash := range map[string]string{"this hub's Work": want.WorkHash(), "one of format 1": withTwo + "." + marks + "." + withoutCount} {
		work := &workv1alpha1.Work{Spec: SpecOf(order)}
		work.Name, work.Spec.Order.Hash = Name(order.Ref), hash
		manifest := &work.Spec.Workload.Manifests[0]
		manifest.Raw = []byte(strings.Replace(string(manifest.Raw), want.WorkHash(), hash, 1))
		plan, err := PlanOf(throughTheHub(t, work), "edge", nil)
		if err != nil {
			t.Fatal(err)
		}
		if got := plan.Targets["edge"].Manifest; !got.Same(want) || string(got.JSON()) != string(want.JSON()) {
			t.Errorf("%s: got %s, want %s", name, got.JSON(), want.JSON())
		}
	}
}
