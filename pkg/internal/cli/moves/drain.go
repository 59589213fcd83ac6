package moves

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/cli/taints"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/explain/preview"
)

// Direction is Drain or Undrain.
type Direction struct {
	// Name is the command's.
	Name   string
	drains bool
	judge  func(*bindings.Binding, *clusterv1alpha1.Cluster) verdict
}

// The two directions.
var (
	Drain   = Direction{Name: "drain", drains: true, judge: judgeDrain}
	Undrain = Direction{Name: "undrain", judge: judgeUndrain}
)

// ErrNotDrained is for an undrain that has nothing to do.
var ErrNotDrained = errors.New("the cluster is not drained")

var drainTaint = corev1.Taint{Key: clusterv1alpha1.TaintDrain, Effect: corev1.TaintEffectNoSchedule}

// Run sets or removes the drain's taint, and waits until every workload has moved or is known not to. It may be run again.
func (d Direction) Run(ctx context.Context, h *Hub, name string) (*Report, error) {
	cluster, err := d.check(ctx, h, name)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	// The watches come first, so that no move is missed, and whoever may not watch changes nothing.
	feed, err := h.Watch(ctx, name)
	if err != nil {
		return nil, err
	}
	changes, err := feed.Next(ctx)
	if err != nil {
		return nil, fmt.Errorf("nothing was changed: %w", err)
	}
	concerns := func(change Change) bool {
		return change.Binding != nil && d.judge(change.Binding, cluster).state != done
	}
	if !d.drains && !cluster.Draining() && !slices.ContainsFunc(changes, concerns) {
		return nil, ErrNotDrained
	}
	if err := d.store(ctx, h, name); err != nil {
		return nil, err
	}
	return d.wait(ctx, h, cluster, feed, changes)
}

// check returns the Cluster, unless the request makes no sense.
func (d Direction) check(ctx context.Context, h *Hub, name string) (*clusterv1alpha1.Cluster, error) {
	var list clusterv1alpha1.ClusterList
	if err := h.client.List(ctx, &list); meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		return nil, errors.New("this API server is no hub, or one that is older than this tidectl; check --kubeconfig and --context")
	} else if err != nil {
		return nil, fmt.Errorf("listing the hub's Clusters: %w", err)
	}
	i := slices.IndexFunc(list.Items, func(c clusterv1alpha1.Cluster) bool { return c.Name == name })
	if i < 0 {
		return nil, fmt.Errorf("there is no cluster %q; 'tidectl get clusters' lists them", name)
	}
	cluster := &list.Items[i]
	canTakeOver := func(c clusterv1alpha1.Cluster) bool {
		return c.Name != name && c.DeletionTimestamp == nil && c.Ready() && !c.Draining()
	}
	switch {
	case cluster.DeletionTimestamp != nil:
		return nil, fmt.Errorf("cluster %s is leaving the fleet", name)
	case d.drains && !cluster.Draining() && !slices.ContainsFunc(list.Items, canTakeOver):
		return nil, fmt.Errorf("no other cluster is Ready and not drained, so nothing could leave %s; to keep new workloads away, use 'tidectl cordon'", name)
	}
	return cluster, nil
}

func (d Direction) store(ctx context.Context, h *Hub, name string) error {
	edit := taints.Edit{Changes: []taints.Change{{Taint: drainTaint, Remove: !d.drains}}, Overwrite: true, Lenient: true}
	changed, err := edit.Store(ctx, h.client, name)
	switch {
	case err != nil:
		return err
	case changed:
		h.say("cluster/%s %sing", name, d.Name)
	default:
		h.say("cluster/%s already %sing", name, d.Name)
	}
	return nil
}

// wait begins with the changes that have been read already.
func (d Direction) wait(ctx context.Context, h *Hub, cluster *clusterv1alpha1.Cluster, feed Feed, changes []Change) (*Report, error) {
	p := newProgress(h, func(b *bindings.Binding) verdict { return d.judge(b, cluster) })
	var isStored bool
	for {
		for _, change := range changes {
			switch next := change.Cluster; {
			case next == nil:
				p.see(change)
			case change.Deleted || next.DeletionTimestamp != nil:
				return p.report(), fmt.Errorf("cluster %s has left the fleet", cluster.Name)
			case isStored && next.Draining() != d.drains:
				return p.report(), fmt.Errorf("somebody has undone the %s of %s", d.Name, cluster.Name)
			default:
				wasReady := cluster.Ready()
				cluster, isStored = next, next.Draining() == d.drains
				if cluster.Ready() != wasReady {
					p.judgeAgain()
				}
			}
		}
		if isStored && p.open == 0 {
			return d.finish(p.report(), cluster), nil
		}
		var err error
		if changes, err = feed.Next(ctx); err != nil {
			return p.report(), p.stopped(err)
		}
	}
}

func (d Direction) finish(r *Report, cluster *clusterv1alpha1.Cluster) *Report {
	r.sort()
	r.Unchanged = 0 // an object that has ceased to be concerned is not worth a word
	if !d.drains && cluster.Ready() && !placement.Admits(cluster, nil) {
		r.Notes = append(r.Notes, cluster.Name+" keeps its cordon or its other taints; see 'tidectl uncordon' and 'tidectl taint'")
	}
	return r
}

// Preview is Run's result, by the hub's own decisions. It writes nothing.
func (d Direction) Preview(ctx context.Context, h *Hub, name string) (*Report, error) {
	cluster, err := d.check(ctx, h, name)
	if err != nil {
		return nil, err
	}
	all, err := h.listBindings(ctx, "")
	if err != nil {
		return nil, err
	}
	request := preview.MoveRequest{Cluster: cluster.DeepCopy()}
	for _, b := range all {
		if d.judge(b, cluster).state != done && !bindings.IsTemporary(b) {
			request.Templates = append(request.Templates, bindings.Ref(b))
		}
	}
	if !d.drains && !cluster.Draining() && len(request.Templates) == 0 {
		return nil, ErrNotDrained
	}
	spec := &request.Cluster.Spec
	spec.Taints = slices.DeleteFunc(spec.Taints, func(taint corev1.Taint) bool { return taint.MatchTaint(&drainTaint) })
	if d.drains {
		spec.Taints = append(spec.Taints, drainTaint)
	}
	moves, notes, err := preview.Moves(ctx, h.config, request)
	if err != nil {
		return nil, err
	}
	r := NewReport()
	r.Notes = notes
	for _, move := range moves {
		r.addPreview(move, d.judge(move.After, request.Cluster))
	}
	return d.finish(r, request.Cluster), nil
}
