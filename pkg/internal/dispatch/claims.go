package dispatch

import (
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tideway-io/tideway/pkg/internal/templates"
)

// keepClaimsAnnotation, on a StatefulSet that is leaving, says that the hub has changed its retention policy.
const keepClaimsAnnotation = "tideway.io/keep-claims"

var errRetainPending = errors.New("the member has yet to take up the change that keeps the StatefulSet's volume claims")

// detachClaims lets a StatefulSet's volume claims outlive a copy that is only leaving its cluster. Under
// persistentVolumeClaimRetentionPolicy.whenDeleted: Delete the set owns them, and its template has not been deleted.
func (o object) detachClaims(ctx context.Context, set *unstructured.Unstructured) error {
	claimTemplates, _, _ := unstructured.NestedSlice(set.Object, "spec", "volumeClaimTemplates")
	policy, _, _ := unstructured.NestedString(set.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
	if len(claimTemplates) == 0 {
		return nil
	}
	if policy == string(appsv1.DeletePersistentVolumeClaimRetentionPolicyType) {
		patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":{%q:"true"}},"spec":{"persistentVolumeClaimRetentionPolicy":{"whenDeleted":"Retain"}}}`,
			set.GetUID(), keepClaimsAnnotation)
		_, err := o.client.Patch(ctx, set.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: templates.FieldManager})
		if err != nil {
			return fmt.Errorf("setting the StatefulSet to retain its volume claims: %w", err)
		}
		return errRetainPending
	}
	if set.GetAnnotations()[keepClaimsAnnotation] == "" {
		return nil
	}
	// A controller that still goes by the old policy would name the owner again.
	if observed, _, _ := unstructured.NestedInt64(set.Object, "status", "observedGeneration"); observed < set.GetGeneration() {
		return errRetainPending
	}

	claims := o.connection.Typed.CoreV1().PersistentVolumeClaims(set.GetNamespace())
	list, err := claims.List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("looking for volume claims that would be deleted with it: %w", err)
	}
	isSet := func(owner metav1.OwnerReference) bool { return owner.UID == set.GetUID() }
	for i := range list.Items {
		claim := &list.Items[i]
		if !slices.ContainsFunc(claim.OwnerReferences, isSet) {
			continue
		}
		// The controller itself takes the owner only off the claims of pods that exist.
		patch := fmt.Appendf(nil, `{"metadata":{"ownerReferences":[{"$patch":"delete","uid":%q}]}}`, set.GetUID())
		if _, err := claims.Patch(ctx, claim.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{FieldManager: templates.FieldManager}); err != nil {
			return fmt.Errorf("keeping volume claim %s: %w", claim.Name, err)
		}
	}
	return nil
}
