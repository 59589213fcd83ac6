package why

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/binding"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
)

// readAllowed needs only the right to get the object's own Namespace, which a RoleBinding to view gives. Without that it
// returns nil.
func readAllowed(ctx context.Context, c client.Reader, object *unstructured.Unstructured) (*placement.Allowed, error) {
	if object.GroupVersionKind().GroupKind() == policy.NamespaceKind {
		return new(placement.AllowedBy(object)), nil
	}
	if object.GetNamespace() == "" {
		return nil, nil
	}
	var namespace corev1.Namespace
	err := c.Get(ctx, client.ObjectKey{Name: object.GetNamespace()}, &namespace)
	switch {
	case apierrors.IsForbidden(err) || apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading its Namespace: %w", err)
	}
	return new(placement.AllowedBy(&namespace)), nil
}

func (e *explainer) allowed() placement.Allowed {
	if e.Allowed != nil {
		return *e.Allowed
	}
	return binding.StoredAllowed(e.Binding, e.progress) // without a binding the record is empty
}

// explainAllowed names the Namespace's limit, and the clusters outside it that the binding still has.
func (e *explainer) explainAllowed() {
	allowed := e.allowed()
	if allowed.Namespace == "" {
		return
	}
	step := Step{Step: "allowed", Source: "Namespace " + allowed.Namespace}
	step.Message = fmt.Sprintf("only clusters that match %q, by %s", strings.TrimSpace(allowed.Selector), allowed.Source())
	if allowed.Err != nil {
		step.Message = allowed.Err.Error()
	}
	e.Steps = append(e.Steps, step)
	if e.Binding == nil || allowed.Err != nil {
		return
	}
	present := bindings.Present(e.Binding, bindings.Record{})
	for _, cluster := range e.Facts.Clusters {
		if present.Has(cluster.Name) && !allowed.Has(cluster) {
			e.Steps = append(e.Steps, Step{Step: "allowed", Source: step.Source, Message: cluster.Name + " does not match, so it gets no copy and no changes"})
		}
	}
}
