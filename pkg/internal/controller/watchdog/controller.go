// Package watchdog runs each Watchdog's probes, and records in its status what is to be held.
package watchdog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/watchdog"
	"github.com/tideway-io/tideway/pkg/internal/kube/events"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/member/dispatch"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

const (
	workers = 8
	// finalizer keeps a Watchdog until its holds are released, so that even a new process knows where to look for them.
	finalizer = "scaling.tideway.io/release"
)

// Options connects the controller to the rest of the process. The manager's cache must have sources.Index.
type Options struct {
	Store  *templates.Store
	Events *events.Recorder
	// Dispatcher knows the members. Without one, workloads run in the manager's own cluster.
	Dispatcher *dispatch.Dispatcher
}

type reconciler struct {
	Options
	lifetime context.Context
	client   client.Client
	cache    client.Reader
	live     client.Reader
	clock    clock.PassiveClock
	queue    *queue.Queue[client.ObjectKey]

	mu sync.Mutex
	// probers are by Watchdog and then by cluster.
	probers map[client.ObjectKey]map[string]*prober
	// interests are the workloads whose changes a Watchdog's sequence waits for, by namespace and then by Watchdog.
	interests map[string]map[string][]model.Ref
}

// Setup adds the controller to the manager.
func Setup(ctx context.Context, mgr process.Manager, options Options) error {
	r := &reconciler{
		Options: options, lifetime: ctx, client: mgr.Client(), cache: mgr.Cache(), live: mgr.Uncached(), clock: mgr,
		queue: queue.New[client.ObjectKey](ctx, mgr, "watchdog"), probers: map[client.ObjectKey]map[string]*prober{}, interests: map[string]map[string][]model.Ref{},
	}
	r.Store.Subscribe(func(change templates.Change) { r.onWorkload(change.Ref) })
	if r.Dispatcher != nil {
		r.Dispatcher.Subscribe(func(notice member.Notice) { r.onWorkload(notice.Ref) })
	}
	return errors.Join(queue.Watch(ctx, mgr, &scalingv1alpha1.Watchdog{}, r.onWatchdog), r.queue.Serve(mgr, workers, r.reconcile))
}

func (r *reconciler) onWatchdog(change queue.Change[*scalingv1alpha1.Watchdog]) {
	r.mu.Lock()
	defer r.mu.Unlock()
	w := change.Object
	if r.interests[w.Namespace] == nil {
		r.interests[w.Namespace] = map[string][]model.Ref{}
	}
	if r.interests[w.Namespace][w.Name] = targets.Dependents(change.New); change.New == nil {
		if delete(r.interests[w.Namespace], w.Name); len(r.interests[w.Namespace]) == 0 {
			delete(r.interests, w.Namespace)
		}
	}
	r.queue.Push(queue.News, client.ObjectKeyFromObject(w))
	if change.Edited() {
		for name := range r.interests[w.Namespace] { // a cycle may have been made or broken
			r.queue.Push(queue.News, client.ObjectKey{Namespace: w.Namespace, Name: name})
		}
	}
}

func (r *reconciler) onWorkload(ref model.Ref) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, refs := range r.interests[ref.Namespace] {
		if slices.Contains(refs, ref) {
			r.queue.Push(queue.News, client.ObjectKey{Namespace: ref.Namespace, Name: name})
		}
	}
}

// pass is one look at one Watchdog.
type pass struct {
	*reconciler
	key        client.ObjectKey
	object     *scalingv1alpha1.Watchdog
	settings   watchdog.Settings
	dependents []dependent
	now, wake  time.Time
	// invalid says what is wrong with the spec, and broken and overdue what is wrong in the clusters.
	invalid         string
	broken, overdue []string
}

func (r *reconciler) reconcile(ctx context.Context, key client.ObjectKey) error {
	p := &pass{reconciler: r, key: key, object: &scalingv1alpha1.Watchdog{}, now: r.clock.Now()}
	w := p.object
	if err := r.client.Get(ctx, key, w); apierrors.IsNotFound(err) {
		r.keepProbers(key, nil)
		forgetMetrics(key)
		return nil
	} else if err != nil {
		return err
	}
	if w.DeletionTimestamp == nil && controllerutil.AddFinalizer(w, finalizer) {
		if err := p.storeFinalizers(ctx); err != nil {
			return err
		}
	}
	var all scalingv1alpha1.WatchdogList
	if err := r.cache.List(ctx, &all, client.InNamespace(key.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	p.settings, p.invalid = watchdog.SettingsOf(w.Spec), watchdog.Check(w, all.Items, r.Dispatcher != nil)
	// Members come and go, and kinds get installed, without a word to this controller.
	p.wake = p.now.Add(min(max(p.settings.Interval, time.Second), 10*time.Second))
	defer func() { r.queue.Wake(queue.News, p.wake.Sub(r.clock.Now()), key) }()

	if err := p.recordServer(ctx); err != nil {
		return client.IgnoreNotFound(err)
	}
	p.readDependents(ctx)
	probed, err := p.probedClusters(ctx)
	if err != nil {
		return err
	}
	r.keepProbers(key, probed)
	before := w.Status.DeepCopy()
	w.Status.Clusters = p.advance(ctx, probed)
	p.setConditions()
	if !equality.Semantic.DeepEqual(*before, w.Status) {
		if err := r.client.Status().Update(ctx, w); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	p.announce(*before)
	if w.DeletionTimestamp != nil && len(w.Status.Clusters) == 0 && controllerutil.RemoveFinalizer(w, finalizer) {
		return client.IgnoreNotFound(p.storeFinalizers(ctx))
	}
	return nil
}

// storeFinalizers leaves the spec as it was written, which an update would respell.
func (p *pass) storeFinalizers(ctx context.Context) error {
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"resourceVersion": p.object.ResourceVersion, "finalizers": p.object.Finalizers}})
	if err != nil {
		return err
	}
	return p.client.Patch(ctx, p.object, client.RawPatch(types.MergePatchType, patch))
}

func (p *pass) wakeAt(t time.Time) {
	if !t.IsZero() && t.Before(p.wake) {
		p.wake = t
	}
}

// probedClusters names the members that each have a probe of their own, or has the empty name for a single probe.
func (p *pass) probedClusters(ctx context.Context) ([]string, error) {
	spec := p.object.Spec
	switch {
	case p.invalid != "" || spec.Suspend || p.object.DeletionTimestamp != nil:
		return nil, nil
	case p.Dispatcher == nil || spec.KubeConfigSecretName != "":
		return []string{""}, nil
	}
	var clusters clusterv1alpha1.ClusterList
	if err := p.cache.List(ctx, &clusters, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing clusters: %w", err)
	}
	var names []string
	for i := range clusters.Items {
		cluster := &clusters.Items[i]
		if spec.Clusters != nil && placement.Selects(spec.Clusters, cluster) || spec.Clusters == nil && p.hasDependentsIn(cluster.Name) {
			names = append(names, cluster.Name)
		}
	}
	return names, nil
}

// advance returns the next status of every cluster that is probed, or has yet to get its dependents back.
func (p *pass) advance(ctx context.Context, probed []string) (statuses []scalingv1alpha1.ClusterStatus) {
	stored := map[string]scalingv1alpha1.ClusterStatus{}
	for _, name := range probed {
		stored[name] = scalingv1alpha1.ClusterStatus{Name: name}
	}
	for _, status := range p.object.Status.Clusters {
		stored[status.Name] = status
	}
	for _, name := range slices.Sorted(maps.Keys(stored)) {
		in := watchdog.Input{Watchdog: p.object, Status: stored[name], Verdict: watchdog.Off, Sightings: p.sightings(ctx, name), Now: p.now}
		if slices.Contains(probed, name) {
			var finding watchdog.Finding
			finding, in.Verdict = p.probe(name)
			if in.Status.Probe = cmp.Or(finding.Message, in.Status.Probe); finding.Broken {
				p.broken = append(p.broken, prefix(name)+finding.Message)
			}
		}
		out := watchdog.Advance(in)
		p.wakeAt(out.Again)
		for _, text := range out.Overdue {
			p.overdue = append(p.overdue, prefix(name)+text)
		}
		if slices.Contains(probed, name) || len(out.Status.Released) > 0 {
			statuses = append(statuses, out.Status)
		}
	}
	return statuses
}
