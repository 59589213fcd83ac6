package scaling

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/scale"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/kube/watch"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// index knows which workloads need a pass though no source names them, and which follow which. The watches fill it again
// after a restart. It is safe for concurrent use.
type index struct {
	standalone bool
	// grouped has the names of the workloads that have a group. They are how a kind comes to be watched in full.
	grouped map[schema.GroupKind]*watch.Cache[struct{}]

	mu sync.RWMutex
	// settings has the workloads for which scale.NeedsLimits holds.
	settings  map[model.Ref]mirror.Settings
	followers map[model.Ref]sets.Set[model.Ref]
	zones     map[group]sets.Set[model.Ref]
	// pending numbers the last change to what a zone follows, until a pass over the zone has acted on that.
	pending    map[model.Ref]uint64
	lastChange uint64
	// retained has the templates whose members keep their own counts, each with its scale.Snapshot.LastSyncedCount.
	retained map[model.Ref]*int32
}

func newIndex(standalone bool) *index {
	return &index{
		standalone: standalone, grouped: map[schema.GroupKind]*watch.Cache[struct{}]{},
		settings: map[model.Ref]mirror.Settings{}, followers: map[model.Ref]sets.Set[model.Ref]{}, zones: map[group]sets.Set[model.Ref]{},
		pending: map[model.Ref]uint64{}, retained: map[model.Ref]*int32{},
	}
}

// watchGroups calls found for each workload that has a group. It must be called before the index is used.
func (x *index) watchGroups(ctx context.Context, mgr process.Manager, found func(queue.Priority, ...model.Ref)) {
	start := func(kind schema.GroupKind, resource string) {
		x.grouped[kind] = watch.New(watch.Options[struct{}]{
			Name: "grouped " + resource, Client: mgr.Dynamic().Resource(appsv1.SchemeGroupVersion.WithResource(resource)), LabelSelector: mirror.GroupLabel,
			Convert: func(*unstructured.Unstructured) *struct{} { return &struct{}{} },
			OnChange: func(change watch.Change[struct{}]) {
				if change.Old == nil {
					found(queue.PriorityOf(change.Initial), model.Ref{GroupKind: kind, Namespace: change.Name.Namespace, Name: change.Name.Name})
				}
			},
			OnState: func() {},
		})
		x.grouped[kind].Start(ctx, mgr)
	}
	start(mirror.Deployment, "deployments")
	start(mirror.StatefulSet, "statefulsets")
}

// update takes in a change, and returns the workloads that it affects, in order.
func (x *index) update(change templates.Change) []model.Ref {
	ref, settings := change.Ref, scale.SettingsOf(change.New, x.standalone)
	needsLimits := scale.NeedsLimits(change.New, settings, x.standalone)

	x.mu.Lock()
	defer x.mu.Unlock()
	before, neededLimits := x.settings[ref]
	if !needsLimits && !neededLimits && len(x.followers[ref]) == 0 {
		return nil
	}
	affected := x.followers[ref].Clone()
	if !change.Initial {
		x.lastChange++
		for follower := range x.followers[ref] {
			x.pending[follower] = x.lastChange
		}
	}
	if needsLimits || neededLimits {
		affected.Insert(ref)
	}
	if needsLimits {
		x.settings[ref] = settings
	} else {
		delete(x.settings, ref)
	}
	if before.Group != "" {
		removeFrom(x.zones, groupOf(ref, before.Group), ref)
	}
	if settings.Group != "" {
		addTo(x.zones, groupOf(ref, settings.Group), ref)
	}

	if !ptr.Equal(before.Follows, settings.Follows) || before.WriteBack != settings.WriteBack {
		// Another mirror may now be the one to write back, and a cycle may have been made or broken anywhere below.
		if old := before.Follows; old != nil {
			removeFrom(x.followers, *old, ref)
			maps.Copy(affected, x.followers[*old])
		}
		if next := settings.Follows; next != nil {
			addTo(x.followers, *next, ref)
		}
		maps.Copy(affected, x.allFollowers(ref))
	}
	return slices.SortedFunc(maps.Keys(affected), model.Ref.Compare)
}

func addTo[K comparable](all map[K]sets.Set[model.Ref], key K, ref model.Ref) {
	if all[key] == nil {
		all[key] = sets.New[model.Ref]()
	}
	all[key].Insert(ref)
}

func removeFrom[K comparable](all map[K]sets.Set[model.Ref], key K, ref model.Ref) {
	delete(all[key], ref)
	if len(all[key]) == 0 {
		delete(all, key)
	}
}

// allFollowers includes the followers of followers. It needs the lock held.
func (x *index) allFollowers(ref model.Ref) sets.Set[model.Ref] {
	found := sets.New[model.Ref]()
	for todo := []model.Ref{ref}; len(todo) > 0; todo = todo[1:] {
		for follower := range x.followers[todo[0]] {
			if !found.Has(follower) {
				found.Insert(follower)
				todo = append(todo, follower)
			}
		}
	}
	return found
}

// pendingChange is read at the start of a pass, for actedOn.
func (x *index) pendingChange(ref model.Ref) uint64 {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.pending[ref]
}

// actedOn follows a pass that has succeeded. A change that came during it stays pending.
func (x *index) actedOn(ref model.Ref, change uint64) {
	if change == 0 {
		return
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.pending[ref] == change {
		delete(x.pending, ref)
	}
}

// earlierZones returns the zones of a group that come before one by name, and whether any has yet to act on what it follows.
func (x *index) earlierZones(ref model.Ref, name string) (zones []model.Ref, pending bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for zone := range x.zones[groupOf(ref, name)] {
		if zone.Name < ref.Name {
			zones = append(zones, zone)
			pending = pending || x.pending[zone] != 0
		}
	}
	slices.SortFunc(zones, model.Ref.Compare)
	return zones, pending
}

// needsLimits is also true for a workload with a group whose kind is not yet watched in full.
func (x *index) needsLimits(ref model.Ref) bool {
	x.mu.RLock()
	_, needs := x.settings[ref]
	x.mu.RUnlock()
	grouped := x.grouped[ref.GroupKind]
	return needs || grouped != nil && grouped.Get(ref.ObjectName()) != nil
}

// all returns the workloads that need limits, in order.
func (x *index) all() []model.Ref {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return slices.SortedFunc(maps.Keys(x.settings), model.Ref.Compare)
}

// podWatchers care how many pods a workload has: the zones that it leads, and itself if it writes back.
func (x *index) podWatchers(ref model.Ref) []model.Ref {
	x.mu.RLock()
	defer x.mu.RUnlock()
	var refs []model.Ref
	for follower := range x.followers[ref] {
		if x.settings[follower].Leader {
			refs = append(refs, follower)
		}
	}
	if x.settings[ref].WriteBack {
		refs = append(refs, ref)
	}
	slices.SortFunc(refs, model.Ref.Compare)
	return refs
}

// primaryMirror stands for a mirrored object: it is the first by name that writes back, or else the first.
func (x *index) primaryMirror(ref model.Ref) (primary model.Ref, found bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	mirrors := slices.DeleteFunc(x.followers[ref].UnsortedList(), func(follower model.Ref) bool { return x.settings[follower].Leader })
	if len(mirrors) == 0 {
		return model.Ref{}, false
	}
	slices.SortFunc(mirrors, func(a, b model.Ref) int { return cmp.Or(cmp.Compare(a.Name, b.Name), a.Compare(b)) })
	first := slices.IndexFunc(mirrors, func(mirror model.Ref) bool { return x.settings[mirror].WriteBack })
	return mirrors[max(first, 0)], true
}

// setRetained says whether that is a change.
func (x *index) setRetained(ref model.Ref, retains bool) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	_, retained := x.retained[ref]
	if !retains {
		delete(x.retained, ref)
	} else if !retained {
		x.retained[ref] = nil
	}
	return retains != retained
}

func (x *index) isRetained(ref model.Ref) bool {
	x.mu.RLock()
	defer x.mu.RUnlock()
	_, retained := x.retained[ref]
	return retained
}

func (x *index) lastSyncedCount(ref model.Ref) *int32 {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.retained[ref]
}

// setLastSyncedCount ignores nil.
func (x *index) setLastSyncedCount(ref model.Ref, count *int32) {
	if count == nil {
		return
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if _, retained := x.retained[ref]; retained {
		x.retained[ref] = count
	}
}
