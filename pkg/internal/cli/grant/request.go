// Package grant gives a team its rights in the members of a fleet, and takes them away, by writing ordinary objects on the hub.
package grant

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// roles are the ClusterRoles that every cluster has, from the weakest.
var roles = []string{"view", "edit", "admin"}

// Request is what an administrator asks for.
type Request struct {
	Namespace string
	// ServiceAccounts have the form NAMESPACE:NAME.
	Users, Groups, ServiceAccounts []string
	// Role is view, edit or admin. ReadClusters also gives the Cluster objects.
	Role         string
	ReadClusters bool
	// Revoke takes away all that the subjects were granted for the namespace, whatever Role and ReadClusters are.
	Revoke bool
}

// Check finds the mistakes that it takes no hub to see.
func (r Request) Check() error {
	if len(validation.IsDNS1123Label(r.Namespace)) > 0 {
		return fmt.Errorf("no namespace can be called %q", r.Namespace)
	}
	if !slices.Contains(roles, r.Role) {
		return fmt.Errorf("--role is %q; use view, edit or admin", r.Role)
	}
	subjects := r.subjects()
	if len(subjects) == 0 {
		return errors.New("name who it is for with --group, --user or --serviceaccount")
	}
	for _, subject := range subjects {
		if err := checkName(subject); err != nil {
			return err
		}
		// Whoever was bound, in whatever way, can be taken off.
		if reason := whyUnsafe(subject); reason != "" && !r.Revoke {
			return fmt.Errorf("%s %s", title(subject), reason)
		}
	}
	return nil
}

// subjects are as an API server stores them.
func (r Request) subjects() (all []rbacv1.Subject) {
	for _, name := range r.Groups {
		all = append(all, rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: rbacv1.GroupKind, Name: name})
	}
	for _, name := range r.Users {
		all = append(all, rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: name})
	}
	for _, account := range r.ServiceAccounts {
		namespace, name, _ := strings.Cut(account, ":")
		all = append(all, rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: name})
	}
	return all
}

func checkName(subject rbacv1.Subject) error {
	if subject.Kind == rbacv1.ServiceAccountKind {
		if len(validation.IsDNS1123Label(subject.Namespace))+len(validation.IsDNS1123Subdomain(subject.Name)) > 0 {
			return errors.New("--serviceaccount must have the form NAMESPACE:NAME, as in shop:pipeline")
		}
	} else if subject.Name == "" || subject.Name != strings.TrimSpace(subject.Name) {
		return fmt.Errorf("--%s is %q, which is empty or has a space at one end", strings.ToLower(subject.Kind), subject.Name)
	}
	return nil
}

// whyUnsafe is empty unless the name stands for more than a team, on the hub or in a member, which cannot tell the hub's
// users from its own.
func whyUnsafe(subject rbacv1.Subject) string {
	accountsOf, ofAccounts := accountsNamespace(subject)
	switch {
	case ofAccounts && !isPropagated(accountsOf, nil):
		return "is in a namespace that each member has for itself, and would share its name and rights with the member's own accounts; use the team's namespace"
	case ofAccounts:
		return ""
	case subject.Kind == rbacv1.UserKind && strings.HasPrefix(subject.Name, "system:serviceaccount:"):
		return "is a ServiceAccount; name it with --serviceaccount NAMESPACE:NAME"
	case strings.HasPrefix(subject.Name, "system:"):
		return "is one of Kubernetes' own names, which stands for others in every member; name the team's group or its users"
	}
	return ""
}

// accountsNamespace finds the namespace of a ServiceAccount, or of the group of all ServiceAccounts in one.
func accountsNamespace(subject rbacv1.Subject) (namespace string, found bool) {
	switch subject.Kind {
	case rbacv1.ServiceAccountKind:
		return subject.Namespace, true
	case rbacv1.GroupKind:
		return strings.CutPrefix(subject.Name, "system:serviceaccounts:")
	}
	return "", false
}

// title reads like "group shop".
func title(subject rbacv1.Subject) string {
	if subject.Kind == rbacv1.ServiceAccountKind {
		return "ServiceAccount " + subject.Namespace + ":" + subject.Name
	}
	return strings.ToLower(subject.Kind) + " " + subject.Name
}
