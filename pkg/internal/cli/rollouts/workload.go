// Package rollouts has what tidectl rollout does for a staged workload.
//
//	workload.go  finding its StagedRollout
//	current.go   whether that is about the objects which the hub has now
//	status.go    following a rollout; view.go and screen.go show it
//	requests.go  approve, pause, resume, abort and retry; ask.go sends them
//	history.go   the revisions; diff.go compares two, and hide.go leaves Secrets out of that
//	undo.go      returning the members to a revision; restore.go returns the hub's objects too
package rollouts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/rollout"
	"github.com/tideway-io/tideway/pkg/internal/explain/why"
	"github.com/tideway-io/tideway/pkg/internal/kube/bindingclient"
	"github.com/tideway-io/tideway/pkg/internal/kube/lookup"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
	"github.com/tideway-io/tideway/pkg/internal/model/terminal"
)

// fieldManager is that of every write.
const fieldManager = "tidectl"

var (
	// ErrNotStaged is for a workload whose policy names no strategy.
	ErrNotStaged = errors.New("is not staged")
	// ErrNoHub is for an ordinary cluster, whose workloads have Kubernetes' own revisions.
	ErrNoHub = errors.New("this API server is no hub")
)

// Clock is how a command waits for the hub.
type Clock interface {
	Now() time.Time
	// Sleep returns the context's error if that ends first.
	Sleep(context.Context, time.Duration) error
}

// RealClock is this machine's.
type RealClock struct{}

// Now implements Clock.
func (RealClock) Now() time.Time { return time.Now() }

// Sleep implements Clock.
func (RealClock) Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Workload is a staged template. Its methods say what they do on out.
type Workload struct {
	ref      model.Ref
	template *unstructured.Unstructured
	config   *rest.Config
	client   client.Client
	clock    Clock
	out      io.Writer
}

// Open returns ErrNoHub, or an error that wraps ErrNotStaged, unless the template is staged or is about to be.
func Open(ctx context.Context, config *rest.Config, template *unstructured.Unstructured, clock Clock, out io.Writer) (*Workload, error) {
	config = lookup.Interactive(config)
	c, err := client.New(config, client.Options{Scheme: scheme.New(), FieldOwner: fieldManager})
	if err != nil {
		return nil, err
	}
	w := &Workload{ref: model.RefOf(template), template: template, config: config, client: c, clock: clock, out: out}
	if _, err := w.read(ctx); err != nil {
		return nil, err
	}
	return w, nil
}

// state is what the hub has stored of a rollout.
type state struct {
	// object is nil until the hub has written its status.
	object *rolloutv1alpha1.StagedRollout
	// binding is nil if there is none, or if bindingUnread is true.
	binding       *bindings.Binding
	bindingUnread bool
	record        bindings.Record
}

// latest is the revision on the hub.
func (s state) latest() string {
	if s.object.Status.Candidate != "" {
		return s.object.Status.Candidate
	}
	return s.object.Status.Stable
}

func (w *Workload) read(ctx context.Context) (s state, err error) {
	s.binding, _, err = bindingclient.Find(ctx, w.client, w.ref)
	switch {
	case meta.IsNoMatchError(err):
		return s, ErrNoHub
	case apierrors.IsForbidden(err):
		s.bindingUnread = true
	case err != nil:
		return s, err
	case s.binding != nil:
		s.record, _ = bindings.ReadRecord(s.binding) // one that cannot be read has no rollout, and nothing is taken up until it is mended
	}

	s.object, err = w.findStagedRollout(ctx)
	switch {
	case s.object != nil:
		return s, nil
	case err != nil && (bindings.IsStaged(s.binding) || !apierrors.IsForbidden(err) && !meta.IsNoMatchError(err)):
		return s, fmt.Errorf("reading the StagedRollout of %s: %w", w.ref, err)
	case bindings.IsStaged(s.binding):
		return s, nil
	case err != nil:
		return s, w.notStaged(s)
	}
	staged, err := w.policyNamesStrategy(ctx)
	if err == nil && !staged {
		err = w.notStaged(s)
	}
	return s, err
}

func (w *Workload) findStagedRollout(ctx context.Context) (*rolloutv1alpha1.StagedRollout, error) {
	for _, name := range bindings.Names(w.ref) {
		object := &rolloutv1alpha1.StagedRollout{}
		if err := w.client.Get(ctx, rollout.NameOf(w.ref.Namespace, name), object); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if rollout.WorkloadOf(object) == w.ref {
			return object, nil
		}
	}
	return nil, nil
}

// policyNamesStrategy is for a workload that may have been applied a moment ago. It goes by the policies that the user may read.
func (w *Workload) policyNamesStrategy(ctx context.Context) (bool, error) {
	template, err := w.get(ctx, w.template.GetAPIVersion(), w.ref)
	if err != nil {
		return false, err
	}
	if template == nil {
		return false, fmt.Errorf("%s has been deleted", w.ref)
	}
	var namespaced policyv1alpha1.PropagationPolicyList
	var clusterWide policyv1alpha1.ClusterPropagationPolicyList
	if err := w.listIfAllowed(ctx, &namespaced, &clusterWide); err != nil {
		return false, err
	}
	chosen := policy.Choose(policy.TemplateOf(template, kindOf(template)), policy.ClaimOn(template), policy.Both(namespaced.Items, clusterWide.Items))
	return policy.StrategyOf(chosen) != "", nil
}

// listIfAllowed fills the lists of a kind in the workload's namespace and of its cluster-wide twin. One that is forbidden stays empty.
func (w *Workload) listIfAllowed(ctx context.Context, namespaced, clusterWide client.ObjectList) error {
	if w.ref.Namespace != "" {
		if err := w.client.List(ctx, namespaced, client.InNamespace(w.ref.Namespace)); err != nil && !apierrors.IsForbidden(err) {
			return err
		}
	}
	if err := w.client.List(ctx, clusterWide); !apierrors.IsForbidden(err) {
		return err
	}
	return nil
}

func (w *Workload) notStaged(s state) error {
	if users := s.record.StagedUsers; len(users) > 0 {
		return fmt.Errorf("%s %w by itself; it is part of the revisions of %s, so name that workload", w.ref, ErrNotStaged, users[0])
	}
	return fmt.Errorf("%s %w, so the hub keeps no revisions of it; to stage it, create a RolloutStrategy, and name that in the annotation %s of its policy",
		w.ref, ErrNotStaged, rolloutv1alpha1.StrategyAnnotation)
}

// get returns an object as the hub caches it, or nil if there is none.
func (w *Workload) get(ctx context.Context, apiVersion string, ref model.Ref) (*unstructured.Unstructured, error) {
	object, err := w.getWhole(ctx, apiVersion, ref)
	if object == nil {
		return nil, err
	}
	return templates.Trim(kindOf(object), object), nil
}

// getWhole is get with the managedFields.
func (w *Workload) getWhole(ctx context.Context, apiVersion string, ref model.Ref) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	object.SetAPIVersion(apiVersion)
	object.SetKind(ref.GroupKind.Kind)
	err := w.client.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, object)
	switch {
	case apierrors.IsNotFound(err) || meta.IsNoMatchError(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading %s: %w", ref, err)
	}
	return object, nil
}

// kindOf is as much of a kind as an object tells, which is enough to match selectors.
func kindOf(object *unstructured.Unstructured) model.Kind {
	gvk := object.GroupVersionKind()
	return model.Kind{GVK: gvk, Versions: []string{gvk.Version}, Namespaced: object.GetNamespace() != ""}
}

// say prints one line.
func (w *Workload) say(format string, args ...any) {
	fmt.Fprintln(w.out, terminal.Plain(fmt.Sprintf(format, args...)))
}

// command returns one of tidectl rollout's for the workload.
func (w *Workload) command(verb string) string { return why.Command("tidectl rollout "+verb, w.ref) }

// refuse returns an error that is safe to print.
func refuse(format string, args ...any) error {
	return errors.New(terminal.Plain(fmt.Sprintf(format, args...)))
}
