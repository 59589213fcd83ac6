package scaling

import (
	"encoding/json"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestTheCountOfAMoveKeepsClaimsInTheSameWrite(t *testing.T) {
	const (
		set      = "{apiVersion: apps/v1, kind: StatefulSet}"
		custom   = "{apiVersion: example.com/v1, kind: Database}"
		deleting = "{apiVersion: example.com/v1, kind: Database, spec: {persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}}}"
	)
	giving := delivery.Target{Giving: true}
	for name, c := range map[string]struct {
		template string
		target   delivery.Target
		want     appsv1.PersistentVolumeClaimRetentionPolicyType
	}{
		"a decrease of the count":          {set, delivery.Target{}, ""},
		"a copy that gives replicas away":  {set, giving, "Retain"},
		"a copy that leaves its cluster":   {set, delivery.Depart(departure.Case{Cause: departure.PlacementDropped}), "Retain"},
		"a copy whose template is deleted": {set, delivery.Depart(departure.Case{Cause: departure.TemplateDeleted}), ""},
		"a custom kind with the policy":    {deleting, giving, "Retain"},
		"a custom kind without it":         {custom, giving, ""},
	} {
		template := build.Object(c.template)
		plan := &delivery.Plan{GVK: template.GroupVersionKind(), ReplicasPath: []string{"spec", "replicas"}, Targets: map[string]delivery.Target{"east": c.target}}
		body, err := countPatch(plan, template, site{siteKey: siteKey{Cluster: "east"}}, allowance{count: 2})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var patch appsv1.StatefulSet
		if err := json.Unmarshal(body, &patch); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		policy := ptr.Deref(patch.Spec.PersistentVolumeClaimRetentionPolicy, appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{})
		if policy.WhenScaled != c.want || ptr.Deref(patch.Spec.Replicas, 0) != 2 {
			t.Errorf("%s: the patch is %s", name, body)
		}
	}
}
