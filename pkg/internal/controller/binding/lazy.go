package binding

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
)

// edit is the earliest version at which a policy was seen to have a generation.
type edit struct {
	generation int64
	version    string
}

func isLazy(p *policy.Policy) bool {
	return p != nil && p.Spec.ActivationPreference == policyv1alpha1.LazyActivation
}

func (c *Controller) onPolicy(change queue.Change[client.Object]) {
	if change.New == nil {
		c.edits.Delete(change.Old.GetUID())
	} else if change.Edited() {
		c.edits.Store(change.New.GetUID(), edit{change.New.GetGeneration(), change.New.GetResourceVersion()})
	}
}

// cameAfter says whether the template was written after its policy last was. Creation times are in whole seconds, which
// is too coarse for one kubectl apply, so the versions decide where they can.
func (p *pass) cameAfter(chosen *policy.Policy) bool {
	version := chosen.ResourceVersion
	if seen, found := p.edits.Load(chosen.UID); found && seen.(edit).generation == chosen.Generation {
		version = seen.(edit).version
	}
	order, err := resourceversion.CompareResourceVersion(p.template.GetResourceVersion(), version)
	return err == nil && order > 0 || chosen.Generation == 1 && p.template.GetCreationTimestamp().After(chosen.CreationTimestamp.Time)
}

// outdated says whether the server has another spec for a policy than the cache. An edit that woke a template to the old
// spec of a lazy policy would leave it there until the next.
func (p *pass) outdated(ctx context.Context, chosen *policy.Policy) (bool, error) {
	var stored client.Object = &policyv1alpha1.PropagationPolicy{}
	if chosen.Namespace == "" {
		stored = &policyv1alpha1.ClusterPropagationPolicy{}
	}
	if err := p.server.Get(ctx, client.ObjectKeyFromObject(chosen), stored); client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("reading %s: %w", policy.ClaimBy(chosen), err)
	}
	return stored.GetUID() != chosen.UID || stored.GetGeneration() != chosen.Generation, nil
}

// dormant says whether a lazy policy still waits for the template to be edited.
func (p *pass) dormant(chosen *policy.Policy) bool {
	switch {
	case !isLazy(chosen):
		return false
	case !p.governed():
		return p.template.GetAnnotations()[render.DormantAnnotation] == render.ContentHash(p.template)
	}
	if p.binding == nil {
		return false
	}
	_, edited := p.HashKey.Fingerprint(p.template, p.binding.Annotations[bindings.ContentAnnotation])
	return !edited
}
