package binding

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/binding"
	"github.com/tideway-io/tideway/pkg/internal/kube/barrier"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// answer puts what a decision has asked for into the pass's answers. It returns false if the pass must end, and wait to be
// queued again.
func (c *Controller) answer(ctx context.Context, p *pass, ask binding.Questions) (bool, error) {
	for _, asked := range ask.Barriers {
		err := c.catchUp(ctx, asked)
		switch {
		case err != nil && !asked.Optional:
			return false, err
		case errors.Is(err, barrier.ErrBehind) || errors.Is(err, barrier.ErrUnanswered):
			p.answers.Behind = append(p.answers.Behind, asked)
		default:
			p.answers.Passed = append(p.answers.Passed, asked)
		}
	}
	if ask.WholeTemplate {
		whole, err := c.readWhole(ctx, p.ref)
		if err != nil {
			return false, err
		}
		p.answers.WholeTemplate = whole
	}
	if ask.LastPlacement {
		stored, err := c.readLastPlacement(ctx, p.ref)
		if err != nil {
			return false, err
		}
		p.answers.LastPlacement, p.answers.LastPlacementRead = stored, true
	}
	if ask.EvictionTurn {
		p.answers.EvictionTurn = c.brake.turn(p.ref, c.manager.Now())
	}
	if ask.Exclusive {
		if !c.namespaces.acquire(p.ref) {
			p.awaitsRoom = true
			return false, nil
		}
		p.answers.Exclusive = true
	}
	return true, nil
}

func (c *Controller) catchUp(ctx context.Context, asked binding.Barrier) error {
	named := metav1.ObjectMeta{Namespace: asked.Policy.Namespace, Name: asked.Policy.Name}
	switch {
	case named.Name == "":
		return c.Store.CatchUp(ctx, asked.Template)
	case named.Namespace == "":
		return c.manager.CatchUp(ctx, &policyv1alpha1.ClusterPropagationPolicy{ObjectMeta: named})
	}
	return c.manager.CatchUp(ctx, &policyv1alpha1.PropagationPolicy{ObjectMeta: named})
}

// readWhole is for the managedFields, which the cache does not keep.
func (c *Controller) readWhole(ctx context.Context, ref model.Ref) (*unstructured.Unstructured, error) {
	objects, err := c.Store.Client(ctx, ref)
	if err != nil {
		return nil, err
	}
	whole, err := objects.Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", ref, err)
	}
	return whole, nil
}
