package scaling

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/kube/watch"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// links knows which workloads need a pass though no object targets them, and whom they follow. It is safe for
// concurrent use.
type links struct {
	onHub bool
	// groups hold the names of the workloads that have a group. They are how a kind comes to be watched in full.
	groups map[schema.GroupKind]*watch.Cache[struct{}]

	mu        sync.RWMutex
	settings  map[model.Ref]mirror.Settings
	followers map[model.Ref]sets.Set[model.Ref]
	// zones are the names in each group, under a key that has the group's name.
	zones map[model.Ref]sets.Set[string]
	// unheard holds the serial number of the last change to what a zone follows, until a pass has acted on that.
	unheard map[model.Ref]uint64
	serial  uint64
}

func newLinks(ctx context.Context, mgr process.Manager, found func(queue.Priority, ...model.Ref)) *links {
	l := &links{
		groups:   map[schema.GroupKind]*watch.Cache[struct{}]{},
		settings: map[model.Ref]mirror.Settings{}, followers: map[model.Ref]sets.Set[model.Ref]{},
		zones: map[model.Ref]sets.Set[string]{}, unheard: map[model.Ref]uint64{},
	}
	for kind, resource := range map[schema.GroupKind]string{mirror.StatefulSet: "statefulsets", mirror.Deployment: "deployments"} {
		l.groups[kind] = watch.New(watch.Options[struct{}]{
			Name: "grouped " + resource, Client: mgr.Dynamic().Resource(appsv1.SchemeGroupVersion.WithResource(resource)), LabelSelector: mirror.GroupLabel,
			Convert: func(*unstructured.Unstructured) *struct{} { return &struct{}{} },
			OnChange: func(change watch.Change[struct{}]) {
				if change.Old == nil {
					found(queue.PriorityOf(change.Initial), model.Ref{GroupKind: kind, Namespace: change.Name.Namespace, Name: change.Name.Name})
				}
			},
			OnState: func() {},
		})
		l.groups[kind].Start(ctx, mgr)
	}
	return l
}

// settingsOf is empty for a hub's copy, which that hub sizes.
func (l *links) settingsOf(object *unstructured.Unstructured) mirror.Settings {
	if object == nil || l.isCopy(object) {
		return mirror.Settings{}
	}
	return mirror.Read(object)
}

// isCopy is never true on a hub, where a template's author could write the mark.
func (l *links) isCopy(object *unstructured.Unstructured) bool {
	hub, _, _ := unstructured.NestedString(object.Object, "metadata", "annotations", render.HubAnnotation)
	return hub != "" && !l.onHub
}

// needsCare is true for a workload that has settings, or on which the writer has left something to finish.
func (l *links) needsCare(object *unstructured.Unstructured, settings mirror.Settings) bool {
	if object == nil || l.isCopy(object) {
		return false
	}
	return settings.Gated() || len(settings.Remarks) > 0 || windows.LeftToDo(object)
}

// update takes in a change, and returns the workloads that it concerns.
func (l *links) update(change templates.Change) []model.Ref {
	ref, settings := change.Ref, l.settingsOf(change.New)
	concerned := l.needsCare(change.New, settings)

	l.mu.Lock()
	defer l.mu.Unlock()
	before, was := l.settings[ref]
	touched := l.followers[ref].UnsortedList()
	for _, follower := range touched {
		if !change.Initial && l.settings[follower].Group != "" {
			l.serial++
			l.unheard[follower] = l.serial
		}
	}
	l.regroup(ref, before.Group, settings.Group)
	if was || concerned {
		touched = append(touched, ref)
	}
	if delete(l.settings, ref); concerned {
		l.settings[ref] = settings
	}
	if ptr.Equal(before.Follows, settings.Follows) && before.WriteBack == settings.WriteBack {
		return touched
	}
	// Another may now be the one to write back, and a cycle may have been made or broken anywhere below.
	if old := before.Follows; old != nil {
		if touched = append(touched, l.followers[*old].Delete(ref).UnsortedList()...); len(l.followers[*old]) == 0 {
			delete(l.followers, *old)
		}
	}
	if next := settings.Follows; next != nil {
		l.followers[*next] = l.followers[*next].Union(sets.New(ref))
	}
	below := sets.New(ref)
	for todo := []model.Ref{ref}; len(todo) > 0; todo = todo[1:] {
		fresh := l.followers[todo[0]].Difference(below).UnsortedList()
		todo, touched = append(todo, fresh...), append(touched, fresh...)
		below.Insert(fresh...)
	}
	return touched
}

func groupKey(ref model.Ref, group string) model.Ref {
	ref.Name = group
	return ref
}

func (l *links) regroup(ref model.Ref, from, to string) {
	if from == to {
		return
	}
	if key := groupKey(ref, from); len(l.zones[key].Delete(ref.Name)) == 0 {
		delete(l.zones, key)
	}
	if key := groupKey(ref, to); to != "" {
		l.zones[key] = l.zones[key].Union(sets.New(ref.Name))
	}
}

// hear begins a pass. The function that it returns records that the changes so far have been acted on.
func (l *links) hear(ref model.Ref) (heard func()) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	serial, found := l.unheard[ref]
	if !found {
		return func() {}
	}
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.unheard[ref] == serial {
			delete(l.unheard, ref)
		}
	}
}

// earlier returns the zones of a group that come before one by name, and whether any has yet to act on what it follows.
func (l *links) earlier(ref model.Ref, group string) (zones []model.Ref, unheard bool) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	zone := ref
	for zone.Name = range l.zones[groupKey(ref, group)] {
		if zone.Name < ref.Name {
			zones, unheard = append(zones, zone), unheard || l.unheard[zone] != 0
		}
	}
	return zones, unheard
}

func (l *links) concerns(ref model.Ref) bool {
	l.mu.RLock()
	_, concerned := l.settings[ref]
	l.mu.RUnlock()
	return concerned || l.groups[ref.GroupKind] != nil && l.groups[ref.GroupKind].Get(ref.ObjectName()) != nil
}

func (l *links) all() []model.Ref {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return slices.Collect(maps.Keys(l.settings))
}

// watchers are those that care how many pods a workload has: its zones, and itself if it writes back.
func (l *links) watchers(ref model.Ref) (refs []model.Ref) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	for follower := range l.followers[ref] {
		if l.settings[follower].Leader {
			refs = append(refs, follower)
		}
	}
	if l.settings[ref].WriteBack {
		refs = append(refs, ref)
	}
	return refs
}

// spokesman is the mirror that stands for an object: the first by name that writes back, or else the first.
func (l *links) spokesman(ref model.Ref) (first model.Ref, found bool) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	rank := func(r model.Ref) string {
		return fmt.Sprint(!l.settings[r].WriteBack, " ", r.Name, " ", r.GroupKind)
	}
	for follower := range l.followers[ref] {
		if !l.settings[follower].Leader && (!found || rank(follower) < rank(first)) {
			first, found = follower, true
		}
	}
	return first, found
}
