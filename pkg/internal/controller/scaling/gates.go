package scaling

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/watchdog"
	"github.com/tideway-io/tideway/pkg/internal/kube/sources"
	"github.com/tideway-io/tideway/pkg/internal/member/drain"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// zonePoll is how often a decrease looks at another zone's pods, which in a member are not watched.
const zonePoll = 2 * time.Second

// siteKey is a workload in one cluster. The cluster is empty for the manager's own.
type siteKey struct {
	Cluster string
	Ref     model.Ref
}

// site is where a workload's pods are. The holds and gates are the same code in a member as in a standalone cluster.
type site struct {
	siteKey
	replicas.Instance
	settings mirror.Settings
	window   replicas.Limit
	pods     kubernetes.Interface
	// peers are the workloads of its kind and namespace.
	peers dynamic.ResourceInterface
	now   time.Time
}

// allowance is the count that a site may have now.
type allowance struct {
	count int32
	// marks go in the same write.
	marks replicas.Marks
	// held is true if a Watchdog or a sleep has it at zero, or on its way there. urgent is true for a Watchdog.
	held, urgent bool
	waits        []model.Wait
	// undecided means that pods are being called, and that the last waits still stand.
	undecided bool
	// inLine means that it waits for its turn in the group, or for the other zones.
	inLine  bool
	givenUp []string
	again   time.Time
}

func (a *allowance) wakeAt(t time.Time) {
	if a.again.IsZero() || !t.IsZero() && t.Before(a.again) {
		a.again = t
	}
}

func (a *allowance) heed(v drain.Verdict) {
	a.count, a.undecided = max(a.count, v.Count), v.Undecided
	a.waits, a.givenUp = append(a.waits, v.Waits...), append(a.givenUp, v.GivenUp...)
	a.wakeAt(v.Again)
}

// allow applies the window, the holds, and then the gates to a base. The site must have a count.
func (r *reconciler) allow(ctx context.Context, s site, base int32) (a allowance, err error) {
	defer func() {
		if !a.inLine {
			r.turns.withdraw(s.siteKey)
		}
	}()
	live, wanted := *s.Count, s.window.Clamp(base)
	holders, err := r.holders(ctx, s.siteKey)
	if err != nil {
		return a, err
	}
	if s.Ignored {
		holders = nil
	}
	urgent := len(holders) > 0
	if s.window.Sleep {
		holders = append(holders, replicas.SleepPrefix+s.window.Plan)
	}
	// A floor must not raise a workload that is at zero anyway while a Watchdog would hold it.
	if a.held, a.marks = s.Hold(base, holders); len(holders) > 0 {
		wanted = 0
	}
	if refused := r.board.refusal(s.siteKey, s.now); refused != nil && (wanted < live || a.held && live > 0) {
		// Until the next attempt, the pods that had the last-moment call are back in service.
		r.drainer.Drop(s.Cluster, s.Ref, true)
		return allowance{count: live, waits: []model.Wait{refused.Wait}, again: refused.until}, nil
	}
	a.count, a.urgent = wanted, urgent
	if !a.held && s.HeldBy != "" && wanted >= live {
		// The saved count goes with the marks, so it is restored in the same write.
		return a, nil
	}
	if urgent {
		s.settings = s.settings.ForHold()
	}

	err = r.passGates(ctx, s, &a)
	if a.held && a.count == 0 {
		a.waits = []model.Wait{model.Waitf(replicas.WaitHold, "%s holds it at 0, and will restore %d", replicas.Holders(strings.Join(holders, ",")), base)}
	} else if urgent {
		a.marks = nil // a Watchdog's marks tell other controllers that the workload is stopped
	}
	return a, err
}

// passGates is gate, with what follows from its verdict: the hook's cancellation, and the time of a decrease.
func (r *reconciler) passGates(ctx context.Context, s site, a *allowance) error {
	live := *s.Count
	hooked, err := r.gate(ctx, s, a)
	if err != nil {
		a.count = live
	}
	if s.settings.Hook == nil {
		r.drainer.Drop(s.Cluster, s.Ref, true)
	} else if !hooked && !a.undecided {
		// Pods that were called for a decrease that is not happening hear so.
		v := r.drainer.Ask(s.Cluster, s.pods, s.hookTo(live))
		a.waits = append(a.waits, v.Waits...)
		a.wakeAt(v.Again)
	}
	if a.count < live && (s.settings.Group != "" || hooked) {
		a.marks = maps.Collect(maps.All(a.marks))
		a.marks[mirror.LastDownscaleAnnotation] = new(replicas.Stamp(r.clock.Now()))
	}
	return err
}

// gate narrows an allowance, which comes with the count that is wanted. hooked is true if it came as far as the hook.
func (r *reconciler) gate(ctx context.Context, s site, a *allowance) (hooked bool, err error) {
	live, settings := *s.Count, s.settings
	if a.count < live && len(settings.Faults) > 0 {
		a.waits = append(a.waits, model.Waitf(replicas.WaitInvalid, "the decrease to %d waits until the workload's settings are mended", a.count))
		a.count = live
		return false, nil
	}
	if a.count < live && settings.NoDownscale {
		a.count, a.waits = live, append(a.waits, noDownscale(a.count))
	}
	if settings.Drain != nil {
		a.heed(r.drainer.Ask(s.Cluster, s.pods, s.drainTo(min(a.count, live))))
	} else if len(settings.Faults) == 0 {
		r.drainer.Drop(s.Cluster, s.Ref, false)
	}
	if a.count == live {
		return false, nil
	}

	lowers := a.count < live
	if lowers && settings.Group != "" {
		wait, until, err := s.spaced(ctx)
		if wait != nil || err != nil {
			a.inLine = true
			if r.turns.expect(s, cmp.Or(until, s.now)); until.IsZero() {
				until = s.now.Add(zonePoll)
			}
			a.wakeAt(s.now.Add(min(until.Sub(s.now), longestSleep)))
			a.count, a.waits = live, append(a.waits, ptr.Deref(wait, model.Wait{Reason: replicas.WaitZone, Message: "the other zones cannot be read"}))
			return false, err
		}
	}
	var hook drain.Order
	if hooked = lowers && settings.Hook != nil; hooked {
		hook = s.hookTo(a.count)
		if v, refused := r.drainer.Refused(s.Cluster, hook); refused {
			a.heed(v)
			return true, nil
		}
	}
	if granted, first, retry := r.turns.take(s, lowers, r.awaitsZone(ctx, s)); !granted {
		if a.undecided = first == ""; first != "" {
			a.waits = append(a.waits, model.Waitf(replicas.WaitZone, "%s has just changed, and the group changes one at a time", first))
		}
		a.count, a.inLine = live, true
		a.wakeAt(retry)
		return false, nil
	}
	if hooked {
		a.heed(r.drainer.Ask(s.Cluster, s.pods, hook))
	}
	return hooked, nil
}

func noDownscale(count int32) model.Wait {
	return model.Waitf(replicas.WaitInvalid, "the label %s forbids the decrease to %d", mirror.NoDownscaleLabel, count)
}

func (s site) order(keep int32) drain.Order {
	return drain.Order{Namespace: s.Ref.Namespace, Name: s.Ref.Name, UID: s.UID, GiveUp: s.settings.GiveUp, First: s.FirstOrdinal, Count: *s.Count, Keep: keep}
}

func (s site) drainTo(keep int32) drain.Order {
	order := s.order(keep)
	order.Address, order.Delay = *s.settings.Drain, s.settings.Delay
	return order
}

func (s site) hookTo(keep int32) drain.Order {
	order := s.order(keep)
	order.Address, order.Hook = *s.settings.Hook, true
	return order
}

// spaced reads the other zones past any cache, since one may have shrunk a moment ago.
func (s site) spaced(ctx context.Context) (*model.Wait, time.Time, error) {
	group, err := s.group(ctx)
	if err != nil {
		return nil, time.Time{}, err
	}
	var others []mirror.Zone
	for i := range group {
		if peer := &group[i]; peer.GetName() != s.Ref.Name {
			others = append(others, mirror.ZoneOf(peer))
		} else if departed, found := mirror.Departed(peer); found {
			others = append(others, departed)
		}
	}
	wait, until := s.settings.Spaced(others, s.now)
	return wait, until, nil
}

func (s site) group(ctx context.Context) ([]unstructured.Unstructured, error) {
	group, err := s.peers.List(ctx, metav1.ListOptions{LabelSelector: labels.Set{mirror.GroupLabel: s.settings.Group}.String()})
	if err != nil {
		return nil, fmt.Errorf("listing the group %s: %w", s.settings.Group, err)
	}
	return group.Items, nil
}

// bequeath tells the hub's other zones of a copy's last decrease, since its own annotation is about to go with it.
func (s site) bequeath(ctx context.Context, hub string) error {
	group, err := s.group(ctx)
	for _, peer := range group {
		if peer.GetName() != s.Ref.Name && peer.GetAnnotations()[render.HubAnnotation] == hub && err == nil {
			patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, mirror.DepartedAnnotation, s.settings.Departure(s.Ref.Name, s.now))
			_, err = s.peers.Patch(ctx, peer.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: model.FieldManager})
		}
	}
	return err
}

func (r *reconciler) forgetPods(key siteKey) {
	r.drainer.Drop(key.Cluster, key.Ref, false)
	r.drainer.Drop(key.Cluster, key.Ref, true)
}

// holders names the Watchdogs whose status holds a workload in a cluster.
func (r *reconciler) holders(ctx context.Context, key siteKey) (names []string, err error) {
	var watchdogs scalingv1alpha1.WatchdogList
	err = sources.Find(ctx, r.cache, key.Ref, &watchdogs)
	for i := range watchdogs.Items {
		if watchdog.Holds(&watchdogs.Items[i], key.Ref, key.Cluster) {
			names = append(names, watchdogs.Items[i].Name)
		}
	}
	slices.Sort(names)
	return names, err
}
