package delivery

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestWhenTheWriteOfACountKeepsClaims(t *testing.T) {
	const (
		set      = "{apiVersion: apps/v1, kind: StatefulSet}"
		custom   = "{apiVersion: example.com/v1, kind: Database}"
		deleting = "{apiVersion: example.com/v1, kind: Database, spec: {volumeClaimTemplates: [{}], persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}}}"
	)
	for name, c := range map[string]struct {
		template string
		target   Target
		want     bool
	}{
		"a decrease of the count":          {set, Target{}, false},
		"replicas that move":               {set, Target{Giving: true}, true},
		"a copy that leaves its cluster":   {set, Depart(departure.Case{Cause: departure.PlacementDropped}), true},
		"a copy whose template is deleted": {set, Depart(departure.Case{Cause: departure.TemplateDeleted}), false},
		"a kind without the policy":        {custom, Target{Giving: true}, false},
		"a kind with the policy":           {deleting, Target{Giving: true}, true},
	} {
		template := build.Object(c.template)
		plan := &Plan{GVK: template.GroupVersionKind(), Targets: map[string]Target{"east": c.target}}
		if got := plan.MustKeepClaims("east", template); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestAnAllowanceIsOneConditionalPatch(t *testing.T) {
	allowance := Allowance{ResourceVersion: "7", Count: 0, Marks: replicas.Marks{replicas.HeldLabel: new("3"), replicas.ProtectionAnnotation: nil}, KeepClaims: true}
	patch, err := allowance.Patch([]string{"spec", "replicas"})
	if err != nil {
		t.Fatal(err)
	}
	want := build.Object(`{metadata: {resourceVersion: "7", labels: {tideway.io/held: "3"}, annotations: {` + replicas.ProtectionAnnotation + `: null}},
		spec: {replicas: 0, persistentVolumeClaimRetentionPolicy: {whenScaled: Retain}}}`)
	if diff := cmp.Diff(want, build.Object(string(patch))); diff != "" {
		t.Error(diff)
	}
}
