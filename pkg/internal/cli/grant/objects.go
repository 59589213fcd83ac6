package grant

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/setup/install"
)

const policyName = "tideway-grant"

// fleetRoles are all that a grant may bind with a ClusterRoleBinding. Those of the proxy come first.
var fleetRoles = []string{install.ProxyUserRole, install.ProxyReaderRole, install.ClusterViewerRole}

// proxyRole keeps a grant of view from carrying writes, whatever RoleBindings the team propagates by itself.
func proxyRole(role string) string {
	if role == "view" {
		return install.ProxyReaderRole
	}
	return install.ProxyUserRole
}

func roleBindingName(role string) string { return policyName + "-" + role }

func clusterRole(name string) rbacv1.RoleRef {
	return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: name}
}

// newRoleBinding has no subjects yet.
func newRoleBinding(namespace, role string) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{
		TypeMeta:   metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "RoleBinding"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: roleBindingName(role)},
		RoleRef:    clusterRole(role),
	}
}

// newClusterRoleBinding has no subjects yet. Its name begins as its role's does, with "tideway:", so no policy selects it by kind.
func newClusterRoleBinding(namespace, role string) *rbacv1.ClusterRoleBinding {
	return &rbacv1.ClusterRoleBinding{
		TypeMeta:   metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "ClusterRoleBinding"},
		ObjectMeta: metav1.ObjectMeta{Name: role + ":" + namespace},
		RoleRef:    clusterRole(role),
	}
}

// newPolicy takes the RoleBindings to every member that the namespace allows, whatever its taints: a team needs its logs most
// where something is wrong. With the highest priority, it beats a team's policy for all RoleBindings.
func newPolicy(namespace string) *policyv1alpha1.PropagationPolicy {
	p := &policyv1alpha1.PropagationPolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: policyv1alpha1.GroupVersion.String(), Kind: "PropagationPolicy"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: policyName},
	}
	for _, role := range roles {
		p.Spec.ResourceSelectors = append(p.Spec.ResourceSelectors,
			policyv1alpha1.ResourceSelector{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "RoleBinding", Name: roleBindingName(role)})
	}
	p.Spec.Priority, p.Spec.Preemption = new(int32(math.MaxInt32)), policyv1alpha1.PreemptAlways
	p.Spec.Placement.ClusterTolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	return p
}

func withSubjects(bound, added []rbacv1.Subject) []rbacv1.Subject {
	bound = slices.Clone(bound)
	for _, subject := range added {
		if !slices.Contains(bound, subject) {
			bound = append(bound, subject)
		}
	}
	return bound
}

func withoutSubjects(bound, removed []rbacv1.Subject) []rbacv1.Subject {
	return slices.DeleteFunc(slices.Clone(bound), func(subject rbacv1.Subject) bool { return slices.Contains(removed, subject) })
}
