package rollouts

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/override"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/revision"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/rollout"
	"github.com/tideway-io/tideway/pkg/internal/explain/why"
)

// Just after an edit, a StagedRollout still shows the rollout before it. The binding's record lists the objects that its latest
// revision was captured from. So the status is current if those are as the hub has them now, and if it agrees with that record.

const (
	// patience is how long a command waits for the hub to take up an edit or a request.
	patience = 15 * time.Second
	// briefly is the time between two looks meanwhile.
	briefly = 200 * time.Millisecond
)

// readCurrent waits a while for the status to be current. If it does not get so, pending says what the hub has yet to do.
func (w *Workload) readCurrent(ctx context.Context) (s state, pending string, err error) {
	for end := w.clock.Now().Add(patience); ; {
		if s, err = w.read(ctx); err != nil {
			return s, "", err
		}
		if pending, err = w.pending(ctx, s); err != nil || pending == "" {
			return s, "", err
		}
		if !w.clock.Now().Before(end) {
			break
		}
		if err := w.clock.Sleep(ctx, briefly); err != nil {
			return s, "", err
		}
	}
	if s.object == nil {
		return s, "", w.stalled(pending)
	}
	return s, pending, nil
}

func (w *Workload) stalled(pending string) error {
	return refuse("%s; check that tideway hub is running, and see '%s'", pending, why.Command("tidectl why", w.ref))
}

// pending says what the hub has yet to do before the status is current, or nothing.
func (w *Workload) pending(ctx context.Context, s state) (string, error) {
	switch {
	case s.object == nil:
		return "the hub has yet to begin the first rollout", nil
	case s.object.Status.ObservedGeneration != s.object.Generation:
		return "the hub has yet to answer a request", nil
	case s.bindingUnread:
		return "", nil
	case s.record.Rollout == nil || len(s.record.Sources) == 0 || s.binding.Spec.Resource.UID != w.template.GetUID():
		return "the hub has yet to take up " + w.ref.GroupKind.Kind + " " + w.ref.Name, nil
	}
	edited, err := w.findEdited(ctx, s.record.Sources)
	switch {
	case err != nil:
		return "", err
	case edited != nil:
		return "the hub has yet to take up an edit to " + edited.Kind + " " + edited.Name, nil
	case !s.showsRecord():
		return "the hub has yet to write the rollout's status", nil
	}
	return "", nil
}

// showsRecord is false between the hub's write of the binding and that of the status.
func (s state) showsRecord() bool {
	p, status := s.record.Rollout, s.object.Status
	return status.Stable == p.Stable && status.Candidate == p.Candidate && rollout.HasFailed(status.Phase) == (p.Failure != nil) &&
		revisionNamed(status, p.Latest()).Number == p.Revision(p.Latest()).Number
}

// findEdited returns an object that is not as the sources have it, or nil. One that the user may not read is taken to be, since
// they can hardly have edited it.
func (w *Workload) findEdited(ctx context.Context, sources []revision.Source) (*revision.Source, error) {
	overrides, err := w.listOverrides(ctx)
	if err != nil {
		return nil, err
	}
	for _, source := range sources {
		object, err := w.get(ctx, source.APIVersion, source.Ref())
		switch {
		case apierrors.IsForbidden(err):
			continue
		case err != nil:
			return nil, err
		case object == nil && source.Version != "":
			return &source, nil
		case object == nil:
			continue
		case source.Version == "" && policy.DefaultSkip().Template(policy.TemplateOf(object, kindOf(object))):
			continue // it is never propagated, so that it now exists is no edit
		}
		present, err := presentSources(source, object, overrides)
		if err != nil {
			return nil, err
		}
		for _, one := range present {
			if !slices.Contains(sources, one) {
				return &one, nil
			}
		}
	}
	return nil, nil
}

// presentSources are those that the hub would now record for an object.
func presentSources(recorded revision.Source, object *unstructured.Unstructured, overrides []*override.Policy) ([]revision.Source, error) {
	if !recorded.IsOverride() {
		return revision.SourcesOf(object, kindOf(object), overrides), nil
	}
	var p override.Policy
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &p)
	return []revision.Source{revision.SourceOfOverride(&p)}, err
}

func (w *Workload) listOverrides(ctx context.Context) (all []*override.Policy, err error) {
	var namespaced policyv1alpha1.OverridePolicyList
	var clusterWide policyv1alpha1.ClusterOverridePolicyList
	err = w.listIfAllowed(ctx, &namespaced, &clusterWide)
	for i := range namespaced.Items {
		all = append(all, &namespaced.Items[i])
	}
	for _, p := range clusterWide.Items {
		all = append(all, &override.Policy{ObjectMeta: p.ObjectMeta, Spec: p.Spec})
	}
	return all, err
}
