package join

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
)

// Leave names a member to unjoin.
type Leave struct {
	Name string
	Hub  *rest.Config
	// Member, if set, is used to delete the hub's account there, and to restore what the hub could not.
	Member *rest.Config
	// RemoveWorkloads has the hub delete its copies in the member first.
	RemoveWorkloads bool
	// Wait is how long the hub is given to let go.
	Wait time.Duration
	// Force takes the finalizers off a Cluster that is still there after that.
	Force bool
	// PushOnly refuses a pull member, whose agent would be left running.
	PushOnly bool
	// DryRun makes the checks and writes nothing.
	DryRun bool
}

// Unjoin deletes a Cluster and its Secret. After an interruption it can be run again.
func Unjoin(ctx context.Context, leave Leave) error {
	hub, err := dial(ctx, "hub", leave.Hub)
	if err != nil {
		return err
	}
	clusters, err := hub.clusters(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(clusters, func(c clusterv1alpha1.Cluster) bool { return c.Name == leave.Name })
	if i < 0 {
		return fmt.Errorf("the hub has no member named %q; 'kubectl get clusters' lists them", leave.Name)
	}
	cluster, namespace := &clusters[i], namespaceOf(clusters, leave.Name)
	if leave.PushOnly && cluster.Spec.SyncMode == clusterv1alpha1.SyncModePull {
		return fmt.Errorf("%s is a pull member; remove it and its agent with tidectl unregister", leave.Name)
	}
	if leave.RemoveWorkloads && !cluster.Ready() {
		return fmt.Errorf("%s is not Ready, so its workloads cannot be removed; wait for it, or unjoin without --remove-workloads", leave.Name)
	}
	var leaving *server
	if leave.Member != nil {
		if leaving, err = dial(ctx, "member", leave.Member); err != nil {
			return err
		}
		if cluster.Spec.ID != "" && leaving.id != cluster.Spec.ID {
			return fmt.Errorf("--cluster-kubeconfig leads to another cluster than %s", leave.Name)
		}
	}
	if leave.DryRun {
		return nil
	}

	if err := leave.deleteCluster(ctx, hub, cluster); err != nil {
		return err
	}
	// With the Cluster gone this cannot be run again, so one step's failure does not stop the others.
	errs := []error{leave.Restore(ctx)}
	if err := hub.deleteIfOurs(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: leave.Name}}); err != nil {
		errs = append(errs, fmt.Errorf("on the hub: %w", err))
	}
	if leaving != nil {
		if err := RevokeKarmada(ctx, leave.Member, cluster, nil); err != nil {
			errs = append(errs, fmt.Errorf("%s has left, but Karmada can still use it: %w", leave.Name, err))
		}
		if err := accountFor(namespace, leave.Name).remove(ctx, leaving); err != nil {
			errs = append(errs, fmt.Errorf("%s has left, but the hub's account in it remains: %w", leave.Name, err))
		}
	}
	return errors.Join(errs...)
}

func (l Leave) deleteCluster(ctx context.Context, hub *server, cluster *clusterv1alpha1.Cluster) error {
	// The flag of this run counts, not that of one that was interrupted.
	patch := client.MergeFrom(cluster.DeepCopy())
	metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, clusterv1alpha1.RemoveWorkloadsAnnotation, fmt.Sprint(l.RemoveWorkloads))
	err := hub.Patch(ctx, cluster, patch)
	if err == nil {
		err = hub.Delete(ctx, cluster, client.Preconditions{UID: &cluster.UID})
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting the Cluster: %w", err)
	}
	err = wait.PollUntilContextTimeout(ctx, pollEvery, l.Wait, true, func(ctx context.Context) (bool, error) {
		return apierrors.IsNotFound(hub.Get(ctx, client.ObjectKeyFromObject(cluster), &clusterv1alpha1.Cluster{})), nil
	})
	if err != nil && l.Force && ctx.Err() == nil {
		return removeFinalizer(ctx, hub, cluster)
	} else if err != nil {
		return fmt.Errorf("%s is deleted, but the hub has not let go of it yet; check that tideway hub is running, then run this again, or pass --force: %w", l.Name, err)
	}
	return nil
}

// removeFinalizer stands in for a hub that does not release a deleted Cluster.
func removeFinalizer(ctx context.Context, hub *server, cluster *clusterv1alpha1.Cluster) error {
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"finalizers":null}}`, cluster.UID)
	if err := hub.Patch(ctx, cluster, client.RawPatch(types.MergePatchType, patch)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("removing the Cluster's finalizers: %w", err)
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: clusterv1alpha1.ExecutionNamespacePrefix + cluster.Name}}
	if err := hub.Delete(ctx, namespace); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting namespace %s: %w", namespace.Name, err)
	}
	return nil
}
