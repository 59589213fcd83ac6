package binding

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/binding"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/kube/bindingclient"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// retryOutranked is when a workload tries again that had to let one of higher priority go first.
const retryOutranked = 50 * time.Millisecond

// commit carries an outcome out, in the order of its fields. It says whether the next round should follow at once.
func (c *Controller) commit(ctx context.Context, p *pass, s *binding.Snapshot, o binding.Outcome) (again bool, err error) {
	if o.TemplatePatch != nil {
		if err := c.patchTemplate(ctx, p, s, o); err != nil {
			return false, err
		}
	}

	booked, granted := c.reserve(p, s, o.Room)
	if !granted {
		return false, nil
	}
	if err := c.store(ctx, s, &o); err != nil {
		c.room.cancel(p.ref, booked)
		return c.afterRefusal(p, s, o, err)
	}
	if len(s.Quotas) > 0 && len(o.Writes) > 0 && o.Plan != nil {
		c.WriteUsage(ctx, s.Quotas, o.Writes[len(o.Writes)-1].Binding)
	}

	stagingErr := c.finishStaging(ctx, p.ref, o.Staging)

	switch {
	case o.Plan != nil:
		c.Dispatcher.Set(o.Plan)
	case o.Forget:
		c.forget(s)
	}
	c.Events.Record(o.Events...)
	if o.DeleteTemplate {
		return false, c.deleteTemplate(ctx, s)
	}
	if o.Again {
		return true, nil
	}
	c.countStuckPods(p.ref, s.Kind, o.StuckPods)
	p.follow = o.Follow
	if !o.WakeAt.IsZero() {
		c.queue.Wake(queue.News, o.WakeAt.Sub(c.manager.Now()), p.ref)
	}
	c.queue.Push(queue.Recheck, o.Recheck...)
	return false, stagingErr
}

// reserve returns false, and asks for another pass, if the decision must not be stored.
func (c *Controller) reserve(p *pass, s *binding.Snapshot, wanted binding.Room) (booked booking, granted bool) {
	booked = c.room.reserve(s, wanted, p.roomVersion, c.manager.Now())
	outranked := len(booked.outrankedBy) > 0
	granted = !outranked && !booked.gone
	p.awaitsRoom = wanted.Lacking || !granted
	if outranked {
		c.queue.Push(queue.News, booked.outrankedBy...)
		c.queue.Wake(queue.News, retryOutranked, p.ref)
	}
	if booked.gone || booked.retry {
		c.queue.Push(queue.News, p.ref)
	}
	return booked, granted
}

func (c *Controller) patchTemplate(ctx context.Context, p *pass, s *binding.Snapshot, o binding.Outcome) error {
	if o.FirstClaim {
		c.memory.noteNeverBound(p.ref, s.Template.GetUID())
	}
	p.answers.Patches = append(p.answers.Patches, string(o.TemplatePatch))
	_, err := c.Store.Patch(ctx, p.ref, o.TemplatePatch)
	if o.AppliesPolicy && client.IgnoreNotFound(err) != nil {
		c.Events.Warning("ApplyPolicyFailed", err.Error(), model.About(s.Kind.GVK, s.Template))
	}
	return err
}

// deleteTemplate leaves the rest to the pass that its event brings. A conflict is retried, and decided again.
func (c *Controller) deleteTemplate(ctx context.Context, s *binding.Snapshot) error {
	objects, err := c.Store.Client(ctx, s.Ref)
	if err != nil {
		return err
	}
	// The default for a Job is to orphan, which would ask for the copies to stay.
	err = objects.Delete(ctx, s.Ref.Name, metav1.DeleteOptions{
		Preconditions:     &metav1.Preconditions{UID: new(s.Template.GetUID()), ResourceVersion: new(s.Template.GetResourceVersion())},
		PropagationPolicy: new(metav1.DeletePropagationBackground),
	})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting %s, whose ttlSecondsAfterFinished is up: %w", s.Ref, err)
	}
	return nil
}

// errBindingGone means that a binding was deleted under a write. Its event brings the next pass.
var errBindingGone = errors.New("the binding has gone")

// store makes the outcome's writes to the hub, and completes it with the server's answers.
func (c *Controller) store(ctx context.Context, s *binding.Snapshot, o *binding.Outcome) error {
	if o.SaveLastPlacement != nil {
		if err := c.saveLastPlacement(ctx, s.Binding, *o.SaveLastPlacement); err != nil {
			return err
		}
	}
	if o.ClaimIsGone {
		if err := c.forgetClaim(ctx, s.Ref); err != nil {
			return fmt.Errorf("updating the last placements that name %s: %w", s.Ref, err)
		}
	}
	if err := c.prepareStaging(ctx, s.Ref, o.Staging); err != nil {
		return err
	}
	for _, w := range o.Writes {
		if o.Final {
			c.ownWrites.expect(w.Binding)
		}
		if err := c.write(ctx, w); err != nil {
			c.ownWrites.forget(w.Binding)
			return fmt.Errorf("writing binding %s: %w", w.Binding.Name, err)
		}
		o.Stored(w.Binding)
		ctrl.LoggerFrom(ctx).V(1).Info("Wrote the binding", "verb", w.Verb,
			"shares", w.Binding.Annotations[bindings.SharesAnnotation], "departing", w.Binding.Annotations[bindings.DepartingAnnotation])
	}
	if o.DeleteLastPlacement {
		c.deleteLastPlacement(ctx, s.Ref)
	}
	return nil
}

func (c *Controller) write(ctx context.Context, w binding.Write) error {
	hub, b := c.manager.Client(), w.Binding
	var err error
	switch w.Verb {
	case binding.Create:
		if err := hub.Create(ctx, bindings.Object(b)); err != nil {
			return err
		}
		c.memory.noteBound(bindings.Ref(b))
	case binding.Recreate:
		status := b.Status
		b.Status = workv1alpha2.ResourceBindingStatus{}
		if err := hub.Create(ctx, bindings.Object(b)); err != nil {
			return client.IgnoreAlreadyExists(err)
		}
		if !equality.Semantic.DeepEqual(b.Status, status) {
			b.Status = status
			return bindingclient.UpdateStatus(ctx, hub, b)
		}
	case binding.Update:
		err = bindingclient.Update(ctx, hub, b)
	case binding.Delete:
		err = hub.Delete(ctx, bindings.Object(b), client.Preconditions{UID: &b.UID, ResourceVersion: &b.ResourceVersion})
	}
	if apierrors.IsNotFound(err) {
		return errBindingGone
	}
	return err
}

// afterRefusal says what follows from a write that failed.
func (c *Controller) afterRefusal(p *pass, s *binding.Snapshot, o binding.Outcome, err error) (again bool, _ error) {
	switch {
	case errors.Is(err, errBindingGone):
		return false, nil
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) && !p.answers.NamespaceTerminating:
		p.answers.NamespaceTerminating = true
		return true, nil
	case o.AppliesPolicy && !apierrors.IsConflict(err):
		c.Events.Warning("ApplyPolicyFailed", err.Error(), model.About(s.Kind.GVK, s.Template))
	}
	return false, err
}

// forget ends all work on a template.
func (c *Controller) forget(s *binding.Snapshot) {
	if s.Delivery.Plan != nil { // the plan of a quota is in no snapshot, and is not this controller's
		c.Dispatcher.Forget(s.Ref)
	}
	c.memory.deactivate(s.Ref)
}
