// Package evidence reads, in a member, what may explain why a copy is short of pods.
package evidence

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/clock"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/cause"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const (
	// pageSize bounds each answer, and mostPages the pods that one read goes through.
	pageSize  = 100
	mostPages = 5
)

// Query names a copy.
type Query struct {
	Ref model.Ref
	// Resource is in a version that the member serves.
	Resource schema.GroupVersionResource
	Inquiry  cause.Inquiry
}

type reader struct {
	Query
	connection *member.Connection
	clock      clock.PassiveClock
	found      cause.Evidence
}

// Read takes two requests for most copies. A member's refusal is evidence, and no error.
func Read(ctx context.Context, connection *member.Connection, clock clock.PassiveClock, query Query) (cause.Evidence, error) {
	if connection == nil {
		return cause.Evidence{}, member.ErrUnreachable
	}
	r := &reader{Query: query, connection: connection, clock: clock}
	err := r.read(ctx)
	if apierrors.IsForbidden(err) {
		r.found.Forbidden = true
		return r.found, nil
	}
	return r.found, err
}

func (r *reader) read(ctx context.Context) error {
	if !r.Inquiry.NeedsPods() || r.Ref.Namespace == "" {
		return nil
	}
	if r.Ref.GroupKind == (schema.GroupKind{Kind: "Pod"}) {
		pod, err := r.connection.Typed.CoreV1().Pods(r.Ref.Namespace).Get(ctx, r.Ref.Name, metav1.GetOptions{})
		if err != nil {
			return fmt.Errorf("reading the pod: %w", err)
		}
		r.found.Pods = []corev1.Pod{*pod}
		return nil
	}

	selector, err := r.readSelector(ctx)
	if err != nil {
		return fmt.Errorf("reading the selector: %w", err)
	}
	if err := r.readPods(ctx, selector); err != nil {
		return fmt.Errorf("listing pods: %w", err)
	}
	if !r.Inquiry.NeedsRefusals(r.found, r.clock.Now()) {
		return nil
	}
	about := fields.AndSelectors(
		fields.OneTermEqualSelector("involvedObject.uid", string(r.Inquiry.UID)),
		fields.OneTermEqualSelector("reason", workv1alpha2.CauseFailedCreate),
	)
	events, err := r.connection.Typed.CoreV1().Events(r.Ref.Namespace).List(ctx, metav1.ListOptions{FieldSelector: about.String(), Limit: pageSize})
	if err != nil {
		return fmt.Errorf("listing Events: %w", err)
	}
	r.found.Refusals = events.Items
	return nil
}

// isBuiltIn is true for the kinds with a LabelSelector in their spec, whose pods name their controller.
func (r *reader) isBuiltIn() bool {
	return r.Resource.Group == appsv1.GroupName || r.Resource.Group == batchv1.GroupName
}

// readSelector returns "" for a kind that names none.
func (r *reader) readSelector(ctx context.Context) (string, error) {
	copies := r.connection.Dynamic.Resource(r.Resource).Namespace(r.Ref.Namespace)
	if !r.isBuiltIn() {
		scale, err := copies.Get(ctx, r.Ref.Name, metav1.GetOptions{}, "scale")
		if err != nil {
			return "", err
		}
		selector, _, _ := unstructured.NestedString(scale.Object, "status", "selector")
		return selector, nil
	}

	object, err := copies.Get(ctx, r.Ref.Name, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	var workload struct {
		Spec struct {
			Selector        *metav1.LabelSelector `json:"selector"`
			MinReadySeconds int32                 `json:"minReadySeconds"`
			Parallelism     *int32                `json:"parallelism"`
		} `json:"spec"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &workload); err != nil {
		return "", err
	}
	r.found.MinReady = time.Duration(workload.Spec.MinReadySeconds) * time.Second
	r.found.Idle = workload.Spec.Parallelism != nil && *workload.Spec.Parallelism == 0
	selector, err := metav1.LabelSelectorAsSelector(workload.Spec.Selector)
	if err != nil {
		return "", err
	}
	return selector.String(), nil
}

// readPods stops at the first page with a failure. If the pods are too many, it adds a page of those that are Pending.
func (r *reader) readPods(ctx context.Context, selector string) error {
	if selector == "" {
		return nil
	}
	options := metav1.ListOptions{LabelSelector: selector, FieldSelector: "status.phase!=Succeeded", Limit: pageSize}
	// Only a Job's failed pods tell of the present. Those of other kinds have been replaced.
	if r.Resource.Group != batchv1.GroupName {
		options.FieldSelector += ",status.phase!=Failed"
	}
	for range mostPages {
		next, err := r.readPage(ctx, options)
		if err != nil || next == "" || cause.ShowsFailure(r.found.Pods, r.clock.Now()) {
			return err
		}
		options.Continue = next
	}
	_, err := r.readPage(ctx, metav1.ListOptions{LabelSelector: selector, FieldSelector: "status.phase=Pending", Limit: pageSize})
	return err
}

func (r *reader) readPage(ctx context.Context, options metav1.ListOptions) (next string, err error) {
	page, err := r.connection.Typed.CoreV1().Pods(r.Ref.Namespace).List(ctx, options)
	if err != nil {
		return "", err
	}
	r.found.Pods = append(r.found.Pods, slices.DeleteFunc(page.Items, r.isForeign)...)
	return page.Continue, nil
}

// isForeign is true for another workload's pod that the selector also matches.
func (r *reader) isForeign(pod corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(&pod)
	switch {
	case !r.isBuiltIn():
		return false
	case owner == nil:
		return true
	case r.Ref.GroupKind.Kind == "Deployment" && owner.Kind == "ReplicaSet":
		// A ReplicaSet has its Deployment's name, which is cut if it is very long, and the hash of its template.
		const longestName = 242
		name := strings.TrimSuffix(owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
		return fmt.Sprintf("%.*s", longestName, name) != fmt.Sprintf("%.*s", longestName, r.Ref.Name)
	}
	return owner.UID != r.Inquiry.UID
}
