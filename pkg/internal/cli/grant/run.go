package grant

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/aggregated/fleetview"
	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
)

// Result is what was done, or would be.
type Result struct {
	request Request
	before  stored
	steps   []step
	// Warning says why the team cannot reach the members yet. It is empty if it can.
	Warning string
}

// Run can be repeated, also after a failure. With dryRun it writes nothing.
func Run(ctx context.Context, config *rest.Config, r Request, dryRun bool) (Result, error) {
	if err := r.Check(); err != nil {
		return Result{}, err
	}
	config = rest.CopyConfig(config)
	config.ContentType = runtime.ContentTypeJSON
	hub, err := client.New(config, client.Options{Scheme: scheme.New(), FieldOwner: "tidectl"})
	if err != nil {
		return Result{}, err
	}
	if err := checkNotSkipped(ctx, config, r); err != nil {
		return Result{}, err
	}
	result := Result{request: r}
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	err = retry.OnError(retry.DefaultRetry, raced, func() (err error) {
		result.before, err = read(ctx, hub, r)
		if err != nil {
			return err
		}
		result.steps, err = plan(r, result.before)
		if err != nil || dryRun {
			return err
		}
		for _, next := range result.steps {
			if err := next.take(ctx, hub); err != nil {
				return fmt.Errorf("writing %s: %w", next.title(), err)
			}
		}
		return nil
	})
	if err == nil && !r.Revoke {
		result.Warning = cmp.Or(whyNoProxy(config), whyNoRole(ctx, hub, proxyRole(r.Role)))
	}
	return result, err
}

// checkNotSkipped asks the hub process about its --skipped-propagating-namespaces. If none answers, the result has whyNoProxy's warning.
func checkNotSkipped(ctx context.Context, config *rest.Config, r Request) error {
	if r.Revoke {
		return nil
	}
	namespaces := sets.New(r.Namespace)
	for _, subject := range r.subjects() {
		if namespace, found := accountsNamespace(subject); found {
			namespaces.Insert(namespace)
		}
	}
	for _, namespace := range sets.List(namespaces) {
		if view, err := fleetview.Read(ctx, config, namespace); err == nil && view.NamespaceSkipped {
			return notPropagated(namespace)
		}
	}
	return nil
}

func read(ctx context.Context, hub client.Reader, r Request) (s stored, err error) {
	s = stored{roleBindings: map[string]*rbacv1.RoleBinding{}, clusterRoleBindings: map[string]*rbacv1.ClusterRoleBinding{}}
	s.policy, err = get[policyv1alpha1.PropagationPolicy](ctx, hub, client.ObjectKeyFromObject(newPolicy(r.Namespace)))
	if meta.IsNoMatchError(err) {
		return s, errors.New("this API server is no hub; check --kubeconfig and --context")
	} else if err != nil {
		return s, err
	}
	s.namespace, err = get[corev1.Namespace](ctx, hub, client.ObjectKey{Name: r.Namespace})
	if err != nil {
		return s, err
	}
	for _, role := range roles {
		s.roleBindings[role], err = get[rbacv1.RoleBinding](ctx, hub, client.ObjectKeyFromObject(newRoleBinding(r.Namespace, role)))
		if err != nil {
			return s, err
		}
	}
	for _, role := range fleetRoles {
		s.clusterRoleBindings[role], err = get[rbacv1.ClusterRoleBinding](ctx, hub, client.ObjectKeyFromObject(newClusterRoleBinding(r.Namespace, role)))
		if err != nil {
			return s, err
		}
	}
	if r.ReadClusters {
		var clusters clusterv1alpha1.ClusterList
		if err := hub.List(ctx, &clusters); err != nil {
			return s, fmt.Errorf("listing Clusters: %w", err)
		}
		s.clusters = clusters.Items
	}
	return s, nil
}

// get returns nil for an object that is not there.
func get[T any, P interface {
	*T
	client.Object
}](ctx context.Context, hub client.Reader, key client.ObjectKey) (P, error) {
	object := P(new(T))
	switch err := hub.Get(ctx, key, object); {
	case apierrors.IsNotFound(err):
		return nil, nil
	case apierrors.IsForbidden(err):
		return nil, fmt.Errorf("%w; this command is for the hub's administrator", err)
	case err != nil:
		return nil, fmt.Errorf("reading %s: %w", key.Name, err)
	}
	return object, nil
}

// take fails with a conflict if the object has changed since it was read.
func (s step) take(ctx context.Context, hub client.Writer) error {
	switch s.action {
	case created:
		return hub.Create(ctx, s.object.DeepCopyObject().(client.Object))
	case deleted:
		return client.IgnoreNotFound(hub.Delete(ctx, s.old, client.Preconditions{ResourceVersion: new(s.old.GetResourceVersion())}))
	case unchanged:
		return nil
	}
	next := s.old.DeepCopyObject().(client.Object)
	switch wanted := s.object.(type) {
	case *policyv1alpha1.PropagationPolicy:
		next.(*policyv1alpha1.PropagationPolicy).Spec = wanted.Spec
	case *rbacv1.RoleBinding:
		next.(*rbacv1.RoleBinding).Subjects = wanted.Subjects
	case *rbacv1.ClusterRoleBinding:
		next.(*rbacv1.ClusterRoleBinding).Subjects = wanted.Subjects
	}
	return hub.Update(ctx, next)
}

// whyNoRole is for a hub process that lacked the right to install its roles.
func whyNoRole(ctx context.Context, hub client.Reader, role string) string {
	if apierrors.IsNotFound(hub.Get(ctx, client.ObjectKey{Name: role}, &rbacv1.ClusterRole{})) {
		return "the hub lacks the ClusterRole " + role + "; the log of tideway hub says why it has not installed it"
	}
	return ""
}

func whyNoProxy(config *rest.Config) string {
	const unchecked = "; its --skipped-propagating-namespaces were not checked"
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err.Error()
	}
	served, err := server.ServerResourcesForGroupVersion(clusterv1alpha1.GroupVersion.String())
	if err != nil {
		return fmt.Sprintf("clusters/proxy does not answer now, so check that tideway hub is running: %v", err) + unchecked
	}
	if clusterv1alpha1.ServesProxy(served) {
		return ""
	}
	return "this hub does not serve clusters/proxy, so the team cannot reach the members through it until tideway hub runs with --aggregated-apis" + unchecked
}
