// Package changes tells when a workload's count changed, and by whom.
package changes

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/history"
	"github.com/tideway-io/tideway/pkg/internal/kube/bindingclient"
	"github.com/tideway-io/tideway/pkg/internal/kube/lookup"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
)

// Report is a workload's history. Its JSON form is what scripts read, so fields may be added and not changed.
type Report struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Replicas  int32  `json:"replicas"`
	// Changes are in order of time. Dropped is true if there were earlier ones.
	Changes []Change `json:"changes"`
	Dropped bool     `json:"dropped,omitempty"`
	// LastWriter is set if there are no Changes, and a field manager owns the count.
	LastWriter *history.Writer `json:"lastWriter,omitempty"`
	// Notes say what cannot be seen.
	Notes []string `json:"notes,omitempty"`
}

// Change is a history.Change, and the same in words.
type Change struct {
	history.Change
	Message string `json:"message"`
}

// Recent returns up to most of a workload's last recorded changes, in order of time. The binding is nil if there is none.
// It reads nothing. Its error is for a record that cannot be read.
func Recent(workload *unstructured.Unstructured, binding *bindings.Binding, most int) ([]Change, error) {
	h, err := recorded(workload, binding)
	return described(h.Changes[max(0, len(h.Changes)-most):]), err
}

// recorded is the binding's history, continued by the workload's own.
func recorded(workload *unstructured.Unstructured, binding *bindings.Binding) (history.History, error) {
	own, err := history.Read(workload.GetAnnotations()[history.Annotation], workload.GetUID())
	if err != nil {
		return own, fmt.Errorf("on %s, %w", model.RefOf(workload), err)
	}
	if binding == nil {
		return own, nil
	}
	h, err := history.Read(binding.Annotations[history.Annotation], workload.GetUID())
	if err != nil {
		return h, fmt.Errorf("on %s %s, %w", bindings.About(binding).Kind, binding.Name, err)
	}
	h.Adopt(own)
	return h, nil
}

func described(changes []history.Change) []Change {
	all := make([]Change, len(changes))
	for i, change := range changes {
		all[i] = Change{Change: change, Message: change.Why()}
	}
	return all
}

// Read takes KIND/NAME. It needs the rights to read that object, and on a hub its binding.
func Read(ctx context.Context, config *rest.Config, namespace, argument string) (Report, error) {
	object, err := lookup.Find(ctx, config, namespace, argument)
	if object.Unstructured == nil {
		return Report{}, err
	}
	scaleErr := err // the count may be in the object or its binding too
	c, err := client.New(lookup.Interactive(config), client.Options{Scheme: scheme.New()})
	if err != nil {
		return Report{}, err
	}
	binding, _, err := bindingclient.Find(ctx, c, model.RefOf(object.Unstructured))
	if err != nil && !meta.IsNoMatchError(err) {
		return Report{}, fmt.Errorf("the history of %s is on its binding: %w", argument, err)
	}
	report, err := explain(object, binding)
	if err != nil && scaleErr != nil {
		return report, fmt.Errorf("%w; %w", err, scaleErr)
	}
	return report, err
}

// countPath is where nearly every kind has its count.
var countPath = []string{"spec", "replicas"}

func explain(object lookup.Object, binding *bindings.Binding) (Report, error) {
	ref := model.RefOf(object.Unstructured)
	h, err := recorded(object.Unstructured, binding)
	if err != nil {
		return Report{}, err
	}
	count, counted := countOf(object, binding, h)
	if !counted {
		return Report{}, fmt.Errorf("%s has no replica count; name a workload, such as a Deployment", ref)
	}
	r := Report{Kind: ref.GroupKind.Kind, Namespace: ref.Namespace, Name: ref.Name, Replicas: count, Changes: described(h.Changes), Dropped: h.Dropped}
	writer := history.WriterOf(object.Unstructured, countPath)
	last, hasLast := h.Count()

	switch isPropagated := binding != nil && (policy.ClaimOn(object) != policy.Claim{} || len(binding.Spec.RequiredBy) > 0); {
	case isPropagated && hasLast && last != count:
		r.Notes = append(r.Notes, fmt.Sprintf("The members are to run %d, and not the template's %d; tidectl why says what that waits for.", last, count))
	case isPropagated:
	case binding == nil && object.GetAnnotations()[render.HubAnnotation] != "":
		r.Notes = append(r.Notes, "This is a hub's copy. Its history is on that hub.")
	default:
		r.Notes = append(r.Notes, "Of the edits between two of Tideway's own writes, only the last can be seen.")
		if hasLast && last != count {
			edit := history.Change{At: writer.At, AtTheLatest: true, From: last, To: count, By: writer.Author()}
			r.Changes = append(r.Changes, Change{Change: edit, Message: edit.Why()})
		}
	}
	if len(r.Changes) == 0 && writer.Manager != "" {
		r.LastWriter = &writer
	}
	return r, nil
}

// countOf also knows the count of a kind that only a script can read, and of one whose scale the user may not.
func countOf(object lookup.Object, binding *bindings.Binding, h history.History) (count int32, counted bool) {
	if object.Scale != nil {
		return object.Scale.Spec.Replicas, true
	}
	if inSpec, found, _ := unstructured.NestedInt64(object.Object, countPath...); found {
		return int32(inSpec), true
	}
	if binding != nil && binding.Spec.Replicas > 0 {
		return binding.Spec.Replicas, true
	}
	return h.Count()
}
