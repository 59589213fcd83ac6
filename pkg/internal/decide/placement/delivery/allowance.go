package delivery

import (
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/podspec"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Allowance is what holds and gates allow one copy. The zero value writes nothing, and clears the waits.
type Allowance struct {
	// Share is the target's share that it answers. Its waits are shown only while the target has that share.
	Share int32
	// ResourceVersion is that of the copy which it was decided on, and the write's precondition. Without one nothing is
	// written, and only Share and Waits count.
	ResourceVersion string
	Count           int32
	// Marks go in the same write as the count.
	Marks replicas.Marks
	// KeepClaims has the same write keep the volume claims of the pods that go. See Plan.MustKeepClaims.
	KeepClaims bool
	// Waits are what reports show while the copy is held, or its count is not the share.
	Waits model.Waits
}

// NeedsWrite is false if a copy, which may be nil, has all that the Allowance would give it.
func (a Allowance) NeedsWrite(held *Copy) bool {
	if a.ResourceVersion == "" {
		return false
	}
	return held == nil || len(a.Marks) > 0 || !ptr.Equal(held.Count, &a.Count)
}

// Patch is the merge patch that carries the Allowance out.
func (a Allowance) Patch(replicasPath []string) ([]byte, error) {
	patch := a.Marks.Patch(a.ResourceVersion)
	if err := unstructured.SetNestedField(patch.Object, int64(a.Count), replicasPath...); err != nil {
		return nil, err
	}
	if a.KeepClaims {
		if err := podspec.KeepClaimsWhenScaled(patch); err != nil {
			return nil, err
		}
	}
	return json.Marshal(patch.Object)
}

// MustKeepClaims is true if a decrease in a cluster only moves replicas, and could delete their volume claims. The write of
// the count must then keep them, because the apply that does so may come later, or fail.
func (p *Plan) MustKeepClaims(cluster string, template *unstructured.Unstructured) bool {
	// An override may have set the policy of any StatefulSet. Another kind need not have the field.
	hasPolicy := p.GVK == appsv1.SchemeGroupVersion.WithKind("StatefulSet") || podspec.DeletesClaims(template, podspec.WhenScaled)
	return hasPolicy && p.Targets[cluster].KeepsClaims()
}
