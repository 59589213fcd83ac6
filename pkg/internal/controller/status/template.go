package status

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	jsonpatch "github.com/evanphx/json-patch/v5"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/aggregate"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/interpreter"
)

// update is a template's next status.
type update struct {
	complete bool
	// before and after are the whole status, or nil if they are equal.
	before, after any
	// helm is a Deployment, with its next status, that needs a stand-in ReplicaSet.
	helm *appsv1.Deployment
	// failure is why there is no next status.
	failure error
}

// templateStatus returns nil for a kind whose status is left alone.
func (p picture) templateStatus() *update {
	template := p.template
	if p.Origin.Template == "" || !p.Rules.Kind.HasStatus {
		return nil
	} else if template == nil || template.GetUID() != p.Origin.Template || template.GetGeneration() != p.Origin.Generation {
		return &update{} // a new plan is on its way
	}
	result, err := p.aggregate()
	if err != nil {
		return &update{failure: err}
	} else if result == nil {
		return nil
	}
	u := &update{complete: result.Complete, before: result.Before, after: result.After}
	if status, is := result.After.(appsv1.DeploymentStatus); is && aggregate.ManagedByHelm(template) {
		u.helm = &appsv1.Deployment{}
		u.failure = runtime.DefaultUnstructuredConverter.FromUnstructured(template.Object, u.helm)
		u.helm.Status = status
	}
	if equality.Semantic.DeepEqual(u.before, u.after) {
		u.before, u.after = nil, nil
	}
	return u
}

func (p picture) aggregate() (*aggregate.Result, error) {
	if !p.Rules.Has(interpreter.AggregateStatus) {
		return aggregate.Status(p.template, p.Rules.Kind, p.input)
	}
	items, err := p.items()
	if err != nil {
		return nil, err
	}
	before, _ := p.template.Object["status"].(map[string]any)
	after, err := p.Rules.Aggregate(p.template, items)
	return &aggregate.Result{Before: maps.Collect(maps.All(before)), After: maps.Collect(maps.All(after)), Complete: true}, err
}

func (r *reconciler) writeTemplate(ctx context.Context, p picture, u *update, b *bindings.Binding, s *state) error {
	if u == nil {
		return nil
	}
	err := u.failure
	if u.helm != nil && err == nil {
		if err = r.keepStandIn(ctx, u.helm); apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
			err = nil
		}
	}
	if u.after != nil {
		err = errors.Join(err, r.patchStatus(ctx, p, u))
	}
	switch err = client.IgnoreNotFound(err); {
	case err == nil && s.failing:
		r.Events.Normal("AggregateStatusSucceed", "the members' status is collected", p.aboutTemplate(), bindings.About(b))
	case err != nil && !s.failing && !apierrors.IsConflict(err):
		r.Events.Warning("AggregateStatusFailed", err.Error(), p.aboutTemplate(), bindings.About(b))
	}
	s.failing = err != nil && (s.failing || !apierrors.IsConflict(err))
	return err
}

// patchStatus needs no resource version: the status has one writer, and names the generation that it is about.
func (r *reconciler) patchStatus(ctx context.Context, p picture, u *update) error {
	before, err1 := json.Marshal(u.before)
	after, err2 := json.Marshal(u.after)
	difference, err3 := jsonpatch.CreateMergePatch(before, after)
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	_, err := r.Store.Patch(ctx, p.Ref, fmt.Appendf(nil, `{"metadata":{"uid":%q},"status":%s}`, p.Origin.Template, difference), "status")
	return err
}
