package scaling

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/scale"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// A standalone cluster's kinds are watched once a source names them. An earlier process may have left a workload with something
// to finish, such as an autoscaler's zero or a count that a freeze keeps, whose source has since been deleted. So a new leader
// lists the metadata of every kind that has a count, once.

// leftoversPage is how many objects are listed at a time.
const leftoversPage = 500

// findLeftovers sees to that. Each kind is retried by itself, so a broken one holds up no other.
func (r *reconciler) findLeftovers(ctx context.Context) error {
	start := queue.New[struct{}](ctx, r.mgr, "kinds with a count")
	kinds := queue.New[schema.GroupKind](ctx, r.mgr, "leftovers")
	pushKinds := func(ctx context.Context, _ struct{}) error {
		found, err := r.Store.KindsWithACount(ctx)
		kinds.Push(queue.Recheck, found...)
		return err
	}
	start.Push(queue.Recheck, struct{}{})
	return errors.Join(start.Serve(r.mgr, 1, pushKinds), kinds.Serve(r.mgr, 1, r.watchIfLeftOver))
}

// watchIfLeftOver starts the watch of a kind if one of its objects needs a pass. The watch then queues that.
func (r *reconciler) watchIfLeftOver(ctx context.Context, groupKind schema.GroupKind) error {
	kind, err := r.Store.Peek(ctx, groupKind)
	if errors.Is(err, model.ErrNotServed) || errors.Is(err, model.ErrNotWatchable) {
		return nil
	} else if err != nil {
		return err
	}
	options := metav1.ListOptions{Limit: leftoversPage}
	for {
		page, err := r.mgr.Metadata().Resource(kind.Resource).List(ctx, options)
		if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
			return nil // nothing of such a kind could be scaled
		} else if err != nil {
			return fmt.Errorf("listing %s: %w", kind.Resource.GroupResource(), err)
		}
		for i := range page.Items {
			if isLeftOver(kind, &page.Items[i]) {
				_, err := r.Store.Kind(ctx, groupKind)
				return err
			}
		}
		if page.Continue == "" {
			return nil
		}
		options.Continue = page.Continue
	}
}

func isLeftOver(kind model.Kind, metadata metav1.Object) bool {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind.GVK)
	object.SetLabels(metadata.GetLabels())
	object.SetAnnotations(metadata.GetAnnotations())
	object.SetOwnerReferences(metadata.GetOwnerReferences())
	return scale.NeedsLimits(object, mirror.Settings{}, true)
}
