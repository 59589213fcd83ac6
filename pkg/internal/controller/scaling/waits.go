package scaling

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// board holds what every site waits for, and keeps the metric equal to it. It is safe for concurrent use.
type board struct {
	mu sync.Mutex
	// waits has an entry, perhaps an empty one, for every site that is being looked after.
	waits map[model.Ref]map[string][]model.Wait
	// refusals are the decreases whose write has just failed.
	refusals map[siteKey]*refusal
}

type refusal struct {
	model.Wait
	until time.Time
}

func cannotSet(err error) model.Wait {
	return model.Waitf(replicas.WaitInvalid, "the count cannot be set: %v", err)
}

// refuse is for a write that the API server turned down, as opposed to one that may not have reached it.
func (b *board) refuse(key siteKey, err error, now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.refusals, func(_ siteKey, r *refusal) bool { return !now.Before(r.until) })
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		b.refusals[key] = &refusal{cannotSet(err), now.Add(30 * time.Second)}
	}
}

func (b *board) refusal(key siteKey, now time.Time) *refusal {
	b.mu.Lock()
	defer b.mu.Unlock()
	if r := b.refusals[key]; r != nil && now.Before(r.until) {
		return r
	}
	return nil
}

func (b *board) get(key siteKey) []model.Wait {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.waits[key.Ref][key.Cluster]
}

func (b *board) has(key siteKey) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	_, found := b.waits[key.Ref][key.Cluster]
	return found
}

func (b *board) set(key siteKey, waits []model.Wait) {
	b.mu.Lock()
	defer b.mu.Unlock()
	labels := func(wait model.Wait) []string {
		return []string{key.Cluster, key.Ref.Namespace, key.Ref.GroupKind.Kind, key.Ref.Name, string(wait.Reason)}
	}
	if b.waits[key.Ref] == nil {
		b.waits[key.Ref] = map[string][]model.Wait{}
	}
	for _, old := range b.waits[key.Ref][key.Cluster] {
		if !slices.ContainsFunc(waits, func(wait model.Wait) bool { return wait.Reason == old.Reason }) {
			waiting.DeleteLabelValues(labels(old)...)
		}
	}
	for _, wait := range waits {
		waiting.WithLabelValues(labels(wait)...).Set(1)
	}
	b.waits[key.Ref][key.Cluster] = waits
}

func (b *board) remove(key siteKey) {
	b.set(key, nil)
	b.mu.Lock()
	defer b.mu.Unlock()
	if delete(b.waits[key.Ref], key.Cluster); len(b.waits[key.Ref]) == 0 {
		delete(b.waits, key.Ref)
	}
}

func (b *board) members(ref model.Ref) []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Keys(b.waits[ref])), func(cluster string) bool { return cluster == "" })
}

func (k siteKey) prefix() string {
	if k.Cluster == "" {
		return ""
	}
	return k.Cluster + ": "
}

// announceWaits shows a site's waits, with an Event for each that is new.
func (r *reconciler) announceWaits(key siteKey, about corev1.ObjectReference, before, waits []model.Wait) {
	r.board.set(key, waits)
	for _, wait := range waits {
		switch {
		case slices.Contains(before, wait):
		case wait.Reason == replicas.WaitRival || wait.Reason == replicas.WaitPod || wait.Reason == replicas.WaitInvalid || wait.Reason == replicas.WaitOperator:
			r.Events.Warning(string(wait.Reason), key.prefix()+wait.Message, about)
		default:
			r.Events.Normal(string(wait.Reason), key.prefix()+wait.Message, about)
		}
	}
}

// announceWrite follows the write of an allowance.
func (r *reconciler) announceWrite(s site, about corev1.ObjectReference, a allowance) {
	live, calls := *s.Count, s.settings.Drain != nil || s.settings.Hook != nil
	switch {
	case a.urgent && a.count < live && s.settings.Drain != nil:
		r.Events.Warning("DrainSkipped", s.prefix()+"a Watchdog's hold does not wait for "+mirror.DelayAnnotation, about)
	case !a.held && s.HeldBy != "":
		r.Events.Normal("Released", fmt.Sprintf("%s%s has restored %d", s.prefix(), replicas.Holders(s.HeldBy), a.count), about)
	case a.count < live && len(a.givenUp) > 0:
		r.Events.Warning("DrainSkipped", fmt.Sprintf("%sthe count went from %d to %d, without %s having answered within %s",
			s.prefix(), live, a.count, strings.Join(slices.Compact(slices.Sorted(slices.Values(a.givenUp))), ", "), mirror.GiveUpAnnotation), about)
	case a.count < live && calls:
		r.Events.Normal("Drained", fmt.Sprintf("%sthe count went from %d to %d", s.prefix(), live, a.count), about)
	}
}
