package status

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/aggregate"
	"github.com/tideway-io/tideway/pkg/internal/bindings"
)

// update is a template's next status.
type update struct {
	complete bool
	// before and after are the whole status, or nil if they are equal.
	before, after any
	// helm is a Deployment, with its next status, that needs a stand-in ReplicaSet.
	helm *appsv1.Deployment
}

// templateStatus returns nil for a kind whose status is left alone.
func (r *reconciler) templateStatus(ctx context.Context, p picture) (*update, error) {
	if p.Origin.Template == "" || p.Ref.GroupKind != aggregate.DeploymentKind && p.Ref.GroupKind != aggregate.StatefulSetKind {
		return nil, nil
	}
	template, err := r.Store.Get(ctx, p.Ref)
	if template == nil || template.GetUID() != p.Origin.Template || template.GetGeneration() != p.Origin.Generation {
		return &update{}, err // a new plan is on its way
	}
	u := &update{}
	if p.Ref.GroupKind == aggregate.DeploymentKind {
		var deployment appsv1.Deployment
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(template.Object, &deployment)
		u.before = deployment.Status
		deployment.Status, u.complete = aggregate.Deployment(&deployment, p.input)
		if u.after = deployment.Status; aggregate.ManagedByHelm(template) {
			u.helm = &deployment
		}
	} else {
		var set appsv1.StatefulSet
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(template.Object, &set)
		u.before = set.Status
		u.after, u.complete = aggregate.StatefulSet(&set, p.input)
	}
	if equality.Semantic.DeepEqual(u.before, u.after) {
		u.before, u.after = nil, nil
	}
	return u, err
}

func (r *reconciler) writeTemplate(ctx context.Context, p picture, u *update, b *bindings.Binding, s *state) error {
	if u == nil {
		return nil
	}
	var err error
	if u.helm != nil {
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
