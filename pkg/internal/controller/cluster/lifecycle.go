package cluster

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

func namespaceOf(cluster *clusterv1alpha1.Cluster) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: clusterv1alpha1.ExecutionNamespacePrefix + cluster.Name}}
}

func (r *reconciler) ensureNamespace(ctx context.Context, cluster *clusterv1alpha1.Cluster, s *state) error {
	if s.hasNamespace {
		return nil
	}
	namespace := namespaceOf(cluster)
	err := r.Live.Get(ctx, client.ObjectKeyFromObject(namespace), namespace)
	if apierrors.IsNotFound(err) {
		if err = r.Live.Create(ctx, namespace); err == nil {
			r.Events.Normal("CreateExecutionSpaceSucceed", "created namespace "+namespace.Name, model.About(clusterKind, cluster))
		}
	}
	if err != nil {
		r.Events.Warning("CreateExecutionSpaceFailed", err.Error(), model.About(clusterKind, cluster))
		return fmt.Errorf("creating namespace %s: %w", namespace.Name, err)
	}
	// That of an earlier Cluster of this name may still be on its way out.
	s.hasNamespace = namespace.DeletionTimestamp == nil
	if !s.hasNamespace {
		r.queue.Wake(queue.News, retryEvery, cluster.Name)
	}
	return nil
}

// release lets a deleted Cluster go once the bindings have dropped it, which they do after restoring what was lowered there.
func (r *reconciler) release(ctx context.Context, cluster *clusterv1alpha1.Cluster) error {
	if !controllerutil.ContainsFinalizer(cluster, clusterv1alpha1.ClusterFinalizer) {
		return nil
	}
	if wait, err := r.awaitsBindings(ctx, cluster); wait || err != nil {
		r.queue.Wake(queue.News, 500*time.Millisecond, cluster.Name)
		return err
	}
	if err := r.Live.Delete(ctx, namespaceOf(cluster)); client.IgnoreNotFound(err) != nil {
		r.Events.Warning("RemoveExecutionSpaceFailed", err.Error(), model.About(clusterKind, cluster))
		return fmt.Errorf("deleting the execution namespace: %w", err)
	}
	controllerutil.RemoveFinalizer(cluster, clusterv1alpha1.ClusterFinalizer)
	return client.IgnoreNotFound(r.client.Update(ctx, cluster))
}

// awaitsBindings is true while a binding names a cluster that can still be given orders. A pull member cannot once the
// namespace of its Works is deleted, and a binding that was being written just then would name it for ever.
func (r *reconciler) awaitsBindings(ctx context.Context, cluster *clusterv1alpha1.Cluster) (bool, error) {
	inUse, err := r.InUse(ctx, cluster.Name)
	if err != nil || !inUse || cluster.Spec.SyncMode != clusterv1alpha1.SyncModePull {
		return inUse, err
	}
	namespace := namespaceOf(cluster)
	if err := r.Live.Get(ctx, client.ObjectKeyFromObject(namespace), namespace); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	return namespace.DeletionTimestamp == nil, nil
}
