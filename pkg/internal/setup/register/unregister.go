package register

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/setup/join"
)

// Unregister deletes a pull Cluster and, if it is given the member, the agent in a namespace there. It can be run again
// after an interruption, also when only the agent is left.
func Unregister(ctx context.Context, leave join.Leave, namespace string) error {
	hub, err := clientFor(leave.Hub)
	if err != nil {
		return fmt.Errorf("the hub's kubeconfig is unusable: %w", err)
	}
	var cluster clusterv1alpha1.Cluster
	result := clusterOn(hub, leave.Name).Do(ctx)
	if err = result.Error(); err == nil {
		body, _ := result.Raw() // its error is the one above
		err = json.Unmarshal(body, &cluster)
	}
	known := !apierrors.IsNotFound(err) || apierrors.IsUnexpectedServerError(err)
	if known && err != nil {
		return fmt.Errorf("cannot use the hub; check its kubeconfig and that it is up: %w", err)
	}
	if cluster.Spec.SyncMode == clusterv1alpha1.SyncModePush {
		return fmt.Errorf("%s is a push member; remove it with tidectl unjoin", leave.Name)
	}

	var member kubernetes.Interface
	var onlyAgent bool
	if leave.Member != nil {
		var id string
		if member, id, err = dialMember(ctx, leave.Member); err != nil {
			return err
		}
		if cluster.Spec.ID != "" && id != cluster.Spec.ID {
			return fmt.Errorf("--cluster-kubeconfig leads to another cluster than %s", leave.Name)
		}
		secret, err := member.CoreV1().Secrets(namespace).Get(ctx, AgentName, metav1.GetOptions{})
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("reading the agent's Secret: %w", err)
		}
		switch stored, complete := CredentialsIn(secret); {
		case err != nil && known:
			return fmt.Errorf("the member has no agent's Secret in namespace %s; name the agent's with --namespace, or leave --cluster-kubeconfig out", namespace)
		case complete && stored.Cluster != leave.Name:
			return fmt.Errorf("the agent in namespace %s is that of %q, not of %s; check the name and --namespace", namespace, stored.Cluster, leave.Name)
		case complete && !known:
			if hub, err := clientFor(stored.Config()); err == nil && clusterOn(hub, stored.Cluster).Do(ctx).Error() == nil {
				return fmt.Errorf("%s is a member of the hub at %q, not of this one; check --kubeconfig", leave.Name, stored.Server)
			}
			onlyAgent = true
		}
	}
	if !onlyAgent {
		onHub := leave
		onHub.Member = nil // a pull member has no account of the hub's
		err = join.Unjoin(ctx, onHub)
	}
	if err != nil || member == nil || leave.DryRun {
		return err
	}
	if err := removeAgent(ctx, member, namespace); err != nil {
		return err
	}
	return leave.Restore(ctx) // last, since an agent would repair it
}

// removeAgent deletes the Secret last, since that is how a second run knows the agent. The namespace may hold more.
func removeAgent(ctx context.Context, member kubernetes.Interface, namespace string) error {
	err := errors.Join(
		deleteOurs(ctx, member.AppsV1().Deployments(namespace), AgentName),
		deleteOurs(ctx, member.RbacV1().ClusterRoleBindings(), roleName(namespace)),
		deleteOurs(ctx, member.RbacV1().ClusterRoles(), roleName(namespace)),
		deleteOurs(ctx, member.CoreV1().ServiceAccounts(namespace), AgentName),
	)
	if err == nil {
		err = deleteOurs(ctx, member.CoreV1().Secrets(namespace), AgentName)
	}
	if err != nil {
		return fmt.Errorf("the cluster has left, but its agent remains; run the command again: %w", err)
	}
	return nil
}

type deleter[T metav1.Object] interface {
	Get(context.Context, string, metav1.GetOptions) (T, error)
	Delete(context.Context, string, metav1.DeleteOptions) error
}

func deleteOurs[T metav1.Object](ctx context.Context, objects deleter[T], name string) error {
	object, err := objects.Get(ctx, name, metav1.GetOptions{})
	if err == nil && object.GetLabels()[managedByLabel] == manager {
		err = objects.Delete(ctx, name, *metav1.NewPreconditionDeleteOptions(string(object.GetUID())))
	}
	return client.IgnoreNotFound(err)
}
