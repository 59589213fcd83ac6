package binding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/binding"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/cause"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/rollout"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// observeStaging comes after observeBinding.
func (c *Controller) observeStaging(ctx context.Context, s *binding.Snapshot) error {
	s.StoredRevisions, s.RevisionsListed = c.revisions.stored(s.Ref)
	name := s.FreeName
	if s.Binding != nil && !bindings.IsTemporary(s.Binding) {
		name = s.Binding.Name
	}
	object := &rolloutv1alpha1.StagedRollout{}
	err := c.manager.Client().Get(ctx, rollout.NameOf(s.Ref.Namespace, name), object, client.UnsafeDisableDeepCopy)
	if err == nil {
		s.StagedRollout = object
	}
	return client.IgnoreNotFound(err)
}

// prepareStaging makes the writes that the binding's must not be ahead of.
func (c *Controller) prepareStaging(ctx context.Context, ref model.Ref, writes binding.StagingWrites) error {
	if writes.Save != nil {
		if err := c.revisions.save(ctx, ref, *writes.Save); err != nil {
			return err
		}
	}
	if writes.Update == nil {
		return nil
	}
	if err := c.manager.Client().Update(ctx, writes.Update); err != nil {
		return fmt.Errorf("updating StagedRollout %s: %w", writes.Update.Name, err)
	}
	if writes.Show != nil {
		writes.Show.ObjectMeta = writes.Update.ObjectMeta
	}
	return nil
}

// finishStaging makes the writes that follow from the binding's.
func (c *Controller) finishStaging(ctx context.Context, ref model.Ref, writes binding.StagingWrites) error {
	var showErr, deleteErr error
	if writes.Show != nil {
		showErr = c.show(ctx, writes.Show)
	}
	if stored := writes.Delete; stored != nil {
		deleteErr = client.IgnoreNotFound(c.manager.Client().Delete(ctx, stored.DeepCopy(), client.Preconditions{UID: &stored.UID}))
	}
	return errors.Join(showErr, deleteErr, c.revisions.remove(ctx, ref, writes.Remove))
}

func (c *Controller) show(ctx context.Context, object *rolloutv1alpha1.StagedRollout) error {
	hub, status := c.manager.Client(), object.Status
	if object.ResourceVersion == "" {
		object.Status = rolloutv1alpha1.StagedRolloutStatus{}
		err := hub.Create(ctx, object)
		if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("creating StagedRollout %s: %w", object.Name, err)
		}
	}
	// The generation is that which our own write has just given it.
	status.ObservedGeneration = object.Generation
	for i := range status.Conditions {
		status.Conditions[i].ObservedGeneration = object.Generation
	}
	object.Status = status
	if err := hub.Status().Update(ctx, object); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("writing the status of StagedRollout %s: %w", object.Name, err)
	}
	return nil
}

func (c *Controller) onStagedRollout(change queue.Change[*rolloutv1alpha1.StagedRollout]) {
	if !change.Edited() && len(change.Old.OwnerReferences) == len(change.New.OwnerReferences) {
		return
	}
	object := cmp.Or(change.Old, change.Object)
	ref := rollout.WorkloadOf(object)
	if owner := metav1.GetControllerOfNoCopy(object); ref.Name == "" && owner != nil {
		ref = model.NewRef(owner.APIVersion, owner.Kind, object.Namespace, owner.Name)
	}
	if ref.Name != "" {
		c.queue.Push(change.Priority, ref)
	}
}

// hasNewCauses is true for a staged binding whose status has changed in what its StagedRollout quotes.
func hasNewCauses(old, now client.Object) bool {
	was, is := bindings.From(old), bindings.From(now)
	return bindings.IsStaged(is) && !maps.Equal(cause.ByCluster(was.Status), cause.ByCluster(is.Status))
}

// recheckStaged is for the revisions that were missing before their watch began.
func (c *Controller) recheckStaged() {
	c.recheck(func(ref model.Ref) bool {
		plan, _ := c.Dispatcher.Report(ref, "")
		return plan != nil && plan.Origin.Staging != nil
	})
}
