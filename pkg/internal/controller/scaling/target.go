package scaling

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/rules"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

var (
	scalePaths = paths{replicas.Count: {"spec", "replicas"}}
	boundPaths = paths{replicas.Min: {"spec", "minReplicas"}, replicas.Max: {"spec", "maxReplicas"}}
)

// paths says where an object keeps its sizes.
type paths map[replicas.Field][]string

func (p paths) read(object *unstructured.Unstructured) replicas.Values {
	values := replicas.Values{}
	for field, path := range p {
		if value, found, _ := unstructured.NestedInt64(object.Object, path...); found {
			values[field] = int32(value)
		}
	}
	return values
}

// target is an object that can be scaled.
type target struct {
	store  *templates.Store
	ref    model.Ref
	kind   model.Kind
	object *unstructured.Unstructured
	// paths is nil when only the server knows where the count is, behind /scale.
	paths  paths
	record replicas.Record
}

func lostRace(err error) bool { return apierrors.IsConflict(err) }

const noScale = "%s has no scale subresource; name a workload, such as a Deployment"

// loadTarget returns the target, or what a user must change for there to be one, or a failure that is worth a retry.
func loadTarget(ctx context.Context, store *templates.Store, ref model.Ref) (*target, *rules.Problem, error) {
	invalid := func(format string) (*target, *rules.Problem, error) {
		return nil, &rules.Problem{Reason: autoscalingv1alpha1.ReasonInvalidTarget, Message: fmt.Sprintf(format, ref.GroupKind)}, nil
	}
	kind, err := store.Kind(ctx, ref.GroupKind)
	t := &target{store: store, ref: ref, kind: kind}
	switch {
	case errors.Is(err, model.ErrNotServed):
		return invalid("the API server serves no kind %q; check apiVersion and kind, or install its CRD")
	case errors.Is(err, model.ErrNotWatchable):
		return invalid("%s cannot be watched; name a workload, such as a Deployment")
	case err != nil:
		return nil, nil, err
	case !kind.Namespaced:
		return invalid("%s is cluster-scoped; name an object in this namespace")
	case targets.HasBounds(ref.GroupKind):
		t.paths = boundPaths
	case !kind.Scalable:
		return invalid(noScale)
	case kind.ReplicasPath != nil:
		t.paths = paths{replicas.Count: kind.ReplicasPath}
	}
	if t.object, err = store.Get(ctx, ref); err != nil {
		return nil, nil, err
	}
	if t.object == nil {
		return nil, &rules.Problem{Reason: autoscalingv1alpha1.ReasonTargetNotFound,
			Message: fmt.Sprintf("%s does not exist; create it, or correct the name", ref)}, nil
	}
	return t, nil, nil
}

func (t *target) about() corev1.ObjectReference { return model.About(t.kind.GVK, t.object) }

func (t *target) keepsRecord() bool { return t.paths != nil }

func (t *target) instance() replicas.Instance {
	return replicas.InstanceOf(t.object, t.kind.ReplicasPath)
}

func (t *target) values(ctx context.Context) (replicas.Values, error) {
	if t.keepsRecord() {
		return t.paths.read(t.object), nil
	}
	objects, err := t.store.Client(ctx, t.ref)
	if err != nil {
		return nil, err
	}
	scale, err := objects.Get(ctx, t.ref.Name, metav1.GetOptions{}, "scale")
	if err != nil {
		return nil, err
	}
	// A scale omits a count of zero.
	return replicas.Values{replicas.Count: scalePaths.read(scale)[replicas.Count]}, nil
}

// write sets the sizes and the record in one patch, which fails if the object has changed since it was read.
func (t *target) write(ctx context.Context, decision replicas.Decision, marks replicas.Marks) error {
	where, subresource, patch := scalePaths, []string{"scale"}, &unstructured.Unstructured{Object: map[string]any{}}
	if t.keepsRecord() {
		where, subresource, patch = t.paths, nil, recordPatch(t.object, decision.Record, marks)
	}
	for field, value := range decision.Write {
		if err := unstructured.SetNestedField(patch.Object, int64(value), where[field]...); err != nil {
			return err
		}
	}
	written, err := t.patch(ctx, patch, subresource...)
	if err != nil {
		return err
	}
	got := where.read(written)
	for field, value := range decision.Write {
		if got[field] == value {
			continue
		}
		overruled := fmt.Errorf("%s was set to %d but came back as %d; look for an admission webhook or policy that changes it", field, value, got[field])
		if t.keepsRecord() {
			// The record must not claim a firing that did not take effect.
			_, err = t.patch(ctx, recordPatch(written, t.record, marks.Undo(t.object)))
		}
		return errors.Join(overruled, err)
	}
	return nil
}

func recordPatch(object *unstructured.Unstructured, record replicas.Record, others replicas.Marks) *unstructured.Unstructured {
	marks := replicas.Marks{replicas.Annotation: new(record.String())}
	maps.Copy(marks, others)
	return marks.Patch(object.GetResourceVersion())
}

func (t *target) patch(ctx context.Context, patch *unstructured.Unstructured, subresource ...string) (*unstructured.Unstructured, error) {
	body, err := json.Marshal(patch.Object)
	if err != nil {
		return nil, err
	}
	return t.store.Patch(ctx, t.ref, body, subresource...)
}
