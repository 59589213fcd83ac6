package grant

import (
	"fmt"
	"io"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/tideway-io/tideway/pkg/internal/model/terminal"
)

// title reads like "rolebinding/tideway-grant-view".
func (s step) title() string {
	return strings.ToLower(s.object.GetObjectKind().GroupVersionKind().Kind) + "/" + s.object.GetName()
}

// Print says what was written, what that means, and what to run next.
func (r Result) Print(out io.Writer) {
	for _, s := range r.steps {
		fmt.Fprintln(out, s.title(), s.action)
	}
	if len(r.steps) > 0 {
		fmt.Fprintln(out)
	}
	namespace := r.request.Namespace
	for _, subject := range withSubjects(nil, r.request.subjects()) {
		fmt.Fprintln(out, terminal.Plain(r.outcomeFor(subject)))
	}
	if r.request.Revoke {
		fmt.Fprintf(out, "Other RoleBindings stay as they are:\n  kubectl get rolebindings -n %s -o wide\n", namespace)
		return
	}
	fmt.Fprintf(out, "To see where it has arrived:\n  tidectl why rolebinding/%s -n %s\n", roleBindingName(r.request.Role), namespace)
	fmt.Fprintf(out, "The team can then run:\n  tidectl get pods -n %s --operation-scope members\n", namespace)
}

func (r Result) outcomeFor(subject rbacv1.Subject) string {
	var had []string
	for _, role := range roles {
		if binding := r.before.roleBindings[role]; binding != nil && slices.Contains(binding.Subjects, subject) {
			had = append(had, role)
		}
	}
	who, namespace := "The "+title(subject), r.request.Namespace
	switch {
	case r.request.Revoke && len(had) == 0:
		return fmt.Sprintf("%s had no role from a grant in %s.", who, namespace)
	case r.request.Revoke:
		return fmt.Sprintf("%s loses %s in %s, on the hub and in the members.", who, strings.Join(had, " and "), namespace)
	}
	outcome := fmt.Sprintf("%s has %s in %s, on the hub and in every member where %[3]s may run.", who, r.request.Role, namespace)
	if len(had) > 0 && slices.Index(roles, had[len(had)-1]) > slices.Index(roles, r.request.Role) {
		outcome += fmt.Sprintf(" It keeps %s from an earlier grant; to lower that, use --revoke first.", had[len(had)-1])
	}
	return outcome
}

// PrintYAML writes the objects as they would be, with the earlier subjects too. They have no owner, since its UID would be
// wrong on any other hub.
func (r Result) PrintYAML(out io.Writer) error {
	for _, s := range r.steps {
		if s.action == deleted {
			fmt.Fprintf(out, "# %s would be deleted\n", s.title())
			continue
		}
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(s.object)
		if err != nil {
			return err
		}
		unstructured.RemoveNestedField(fields, "metadata", "ownerReferences")
		unstructured.RemoveNestedField(fields, "status")
		text, err := yaml.Marshal(fields)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "---\n%s", text)
	}
	return nil
}
