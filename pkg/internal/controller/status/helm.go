package status

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/status"
)

// writeStandIn stores the ReplicaSet that Helm looks for. ReplicaSets are not worth watching for that, so c is uncached.
func writeStandIn(ctx context.Context, c client.Client, wanted *appsv1.ReplicaSet) error {
	set := &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Namespace: wanted.Namespace, Name: wanted.Name}}
	_, err := controllerutil.CreateOrUpdate(ctx, c, set, func() error {
		if set.UID != "" && !status.IsStandIn(set) {
			return errors.New("another ReplicaSet has that name")
		}
		set.Labels, set.OwnerReferences, set.Spec = wanted.Labels, wanted.OwnerReferences, wanted.Spec
		return nil
	})
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("keeping ReplicaSet %s for Helm: %w", wanted.Name, err)
	}

	counts := wanted.Status
	counts.ObservedGeneration = set.Generation
	if equality.Semantic.DeepEqual(set.Status, counts) {
		return nil
	}
	set.Status = counts
	return c.Status().Update(ctx, set)
}
