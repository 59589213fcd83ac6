package grant

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/setup/install"
)

// stored is what the hub has. An object that it lacks is nil.
type stored struct {
	namespace *corev1.Namespace
	policy    *policyv1alpha1.PropagationPolicy
	// The bindings are by the name of their role.
	roleBindings        map[string]*rbacv1.RoleBinding
	clusterRoleBindings map[string]*rbacv1.ClusterRoleBinding
	// clusters are read only for ReadClusters.
	clusters []clusterv1alpha1.Cluster
}

type action string

const (
	created    action = "created"
	configured action = "configured"
	unchanged  action = "unchanged"
	deleted    action = "deleted"
)

// step is one object as it is to be. It has only the fields that a grant sets.
type step struct {
	action action
	object client.Object
	// old is nil if the object is to be created.
	old client.Object
}

// plan returns the steps in the order to take them. It is pure.
func plan(r Request, s stored) ([]step, error) {
	if r.Revoke {
		return planRevoke(r, s), nil
	}
	if err := checkNamespace(r.Namespace, s.namespace); err != nil {
		return nil, err
	}
	clusterRoles := []string{proxyRole(r.Role)}
	if r.ReadClusters {
		if err := checkNoCredentials(s.clusters); err != nil {
			return nil, err
		}
		clusterRoles = append(clusterRoles, install.ClusterViewerRole)
	}

	// The policy comes first, so that no other claims the RoleBinding.
	steps := []step{policyStep(r.Namespace, s.policy)}
	binding := newRoleBinding(r.Namespace, r.Role)
	if old := s.roleBindings[r.Role]; old == nil {
		binding.Subjects = withSubjects(nil, r.subjects())
		steps = append(steps, step{action: created, object: binding})
	} else if old.RoleRef != binding.RoleRef {
		return nil, otherRole("RoleBinding", old.Name, old.RoleRef)
	} else {
		binding.Subjects = withSubjects(old.Subjects, r.subjects())
		steps = append(steps, step{changeOf(old.Subjects, binding.Subjects), binding, old})
	}
	for _, role := range clusterRoles {
		next, err := clusterGrantStep(r, s, role)
		if err != nil {
			return nil, err
		}
		steps = append(steps, next)
	}
	return steps, nil
}

// clusterGrantStep never takes subjects from a RoleBinding, which the namespace's admin can write.
func clusterGrantStep(r Request, s stored, role string) (step, error) {
	binding, old := newClusterRoleBinding(r.Namespace, role), s.clusterRoleBindings[role]
	owners := []metav1.OwnerReference{{APIVersion: "v1", Kind: "Namespace", Name: r.Namespace, UID: s.namespace.UID}}
	switch {
	case old == nil:
		binding.OwnerReferences, binding.Subjects = owners, withSubjects(nil, r.subjects())
		return step{action: created, object: binding}, nil
	case old.RoleRef != binding.RoleRef:
		return step{}, otherRole("ClusterRoleBinding", old.Name, old.RoleRef)
	case slices.ContainsFunc(old.OwnerReferences, func(o metav1.OwnerReference) bool { return o.Kind == "Namespace" && o.UID != s.namespace.UID }):
		return step{}, fmt.Errorf("the ClusterRoleBinding %s belongs to an earlier namespace of this name, and is about to be deleted; run this again when it has gone", old.Name)
	}
	binding.Subjects = withSubjects(old.Subjects, r.subjects())
	return step{changeOf(old.Subjects, binding.Subjects), binding, old}, nil
}

// planRevoke closes the proxy first.
func planRevoke(r Request, s stored) (steps []step) {
	for _, role := range fleetRoles {
		if old := s.clusterRoleBindings[role]; old != nil {
			binding := newClusterRoleBinding(r.Namespace, role)
			binding.RoleRef, binding.Subjects = old.RoleRef, withoutSubjects(old.Subjects, r.subjects())
			steps = append(steps, step{changeOf(old.Subjects, binding.Subjects), binding, old})
		}
	}
	var othersRemain bool
	for _, role := range roles {
		if old := s.roleBindings[role]; old != nil {
			binding := newRoleBinding(r.Namespace, role)
			binding.RoleRef, binding.Subjects = old.RoleRef, withoutSubjects(old.Subjects, r.subjects())
			steps = append(steps, step{changeOf(old.Subjects, binding.Subjects), binding, old})
			othersRemain = othersRemain || len(binding.Subjects) > 0
		}
	}
	if othersRemain {
		// Without its policy, a RoleBinding's copies would keep the subjects.
		return append(steps, policyStep(r.Namespace, s.policy))
	}
	if s.policy != nil {
		steps = append(steps, step{deleted, newPolicy(r.Namespace), s.policy})
	}
	return steps
}

func changeOf(old, next []rbacv1.Subject) action {
	switch {
	case len(next) == 0:
		return deleted
	case slices.Equal(old, next):
		return unchanged
	}
	return configured
}

func policyStep(namespace string, old *policyv1alpha1.PropagationPolicy) step {
	wanted := newPolicy(namespace)
	if old == nil {
		return step{action: created, object: wanted}
	}
	// The API server fills these in.
	spec := old.Spec
	spec.SchedulerName = ""
	if spec.ConflictResolution == policyv1alpha1.ConflictAbort {
		spec.ConflictResolution = ""
	}
	if equality.Semantic.DeepEqual(spec, wanted.Spec) {
		return step{unchanged, wanted, old}
	}
	return step{configured, wanted, old}
}

func otherRole(kind, name string, role rbacv1.RoleRef) error {
	return fmt.Errorf("the %s %s is already there, and binds the %s %s; delete it, and run this again", kind, name, role.Kind, role.Name)
}

func checkNamespace(name string, namespace *corev1.Namespace) error {
	switch {
	case namespace == nil:
		return fmt.Errorf("there is no namespace %s on the hub; create it with 'kubectl create namespace %[1]s'", name)
	case namespace.DeletionTimestamp != nil:
		return fmt.Errorf("namespace %s is being deleted", name)
	case !isPropagated(name, namespace.Labels):
		return notPropagated(name)
	}
	return nil
}

func notPropagated(namespace string) error {
	return fmt.Errorf("the hub does not propagate namespace %s, so one of that name in a member is the member's own; give the team a namespace that it propagates", namespace)
}

func isPropagated(namespace string, labels map[string]string) bool {
	return policy.DefaultSkip().Automatic(policy.Template{GroupKind: policy.NamespaceKind, Name: namespace, Labels: labels})
}

// checkNoCredentials also looks at the manifest that kubectl keeps in an annotation.
func checkNoCredentials(clusters []clusterv1alpha1.Cluster) error {
	for _, cluster := range clusters {
		var applied clusterv1alpha1.Cluster
		_ = json.Unmarshal([]byte(cluster.Annotations[corev1.LastAppliedConfigAnnotation]), &applied) // most have none
		place := credentialsIn(cluster.Spec)
		if credentialsIn(applied.Spec) != "" {
			place = cmp.Or(place, "the annotation "+corev1.LastAppliedConfigAnnotation)
		}
		if place != "" {
			return fmt.Errorf("--read-clusters would show %s of Cluster %s, which may hold credentials; move those to the keys %s and %s of its Secret, or leave the flag out",
				place, cluster.Name, clusterv1alpha1.SecretProxyUserKey, clusterv1alpha1.SecretProxyPasswordKey)
		}
	}
	return nil
}

func credentialsIn(spec clusterv1alpha1.ClusterSpec) string {
	if len(spec.ProxyHeader) > 0 {
		return "spec.proxyHeader"
	}
	if proxy, err := url.Parse(spec.ProxyURL); err != nil || proxy.User != nil {
		return "spec.proxyURL"
	}
	return ""
}
