package plan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

// advance works out the status of a valid plan.
func (p *pass) advance(ctx context.Context) error {
	plan := p.plan
	timelines := map[string]*windows.Timeline{"": new(windows.ForFleet(plan, p.calendars, p.Dispatcher == nil))}
	var frozen []scalingv1alpha1.LevelStatus
	var clusters clusterv1alpha1.ClusterList
	if p.Dispatcher != nil {
		if err := p.cache.List(ctx, &clusters, client.UnsafeDisableDeepCopy); err != nil {
			return fmt.Errorf("listing clusters: %w", err)
		}
	}
	for i := range clusters.Items {
		name := clusters.Items[i].Name
		if timeline, err := windows.ForCluster(plan, p.calendars, &clusters.Items[i]); err != nil {
			p.problems = append(p.problems, err.Error())
			for _, level := range plan.Status.Levels {
				if level.Cluster == name {
					frozen = append(frozen, windows.Lift(level))
				}
			}
		} else if timeline != nil {
			timelines[name] = timeline
		}
	}
	for i, w := range plan.Spec.Windows {
		selected := func(cluster clusterv1alpha1.Cluster) bool { return placement.Selects(w.PerCluster, &cluster) }
		if w.PerCluster != nil && p.Dispatcher != nil && !slices.ContainsFunc(clusters.Items, selected) {
			p.problems = append(p.problems, fmt.Sprintf("spec.windows[%d].perCluster selects no cluster; correct it, or join one", i))
		}
	}
	levels := sets.New[int32]()
	for _, target := range plan.Spec.Targets {
		levels.Insert(target.Level)
	}

	next := scalingv1alpha1.ScalingPlanStatus{Levels: frozen}
	var leading bool
	for _, cluster := range slices.Sorted(maps.Keys(timelines)) {
		timeline, where := timelines[cluster], windows.InCluster(cluster)
		wanted, early := timeline.At(p.now)
		stored, waits := windows.Advance(plan, cluster, sets.List(levels), wanted, func(level int32) windows.Progress {
			return windows.TimeOut(plan, cluster, level, p.progressOf(ctx, level, cluster), p.now)
		})
		next.Levels, leading = append(next.Levels, stored...), leading || early
		for _, t := range p.targets {
			if t.level != nil {
				t.waiting = cmp.Or(t.waiting, waits[*t.level])
			}
		}
		for _, name := range timeline.Open(p.now) {
			next.OpenWindows = append(next.OpenWindows, name+where)
		}
		if wanted.Window != "" && (cluster == "" || p.summary == "") {
			p.summary = describe(wanted, where)
		}
		p.wakeAt(timeline.Edge(p.now))
		if at, limit := timeline.Next(p.now); !at.IsZero() && (next.NextChange == nil || at.Before(next.NextChange.Time.Time)) {
			next.NextChange = &scalingv1alpha1.Change{Time: metav1.NewTime(at), Window: limit.Window, Description: describe(limit, where)}
		}
	}
	slices.SortStableFunc(next.Levels, func(a, b scalingv1alpha1.LevelStatus) int { return cmp.Compare(a.Cluster, b.Cluster) })
	status := &plan.Status
	windows.SetSince(status.Levels, next.Levels, p.now)
	status.Levels, status.OpenWindows, status.NextChange = next.Levels, next.OpenWindows, next.NextChange

	known, timed := map[model.Ref]*metav1.Duration{}, p.growth
	for _, was := range status.Targets {
		known[windows.RefOf(plan, was)] = was.TimeToReady
	}
	p.growth = make(map[model.Ref]*growth, len(p.targets))
	for _, t := range p.targets {
		p.growth[t.ref] = timed[t.ref]
		t.timeToReady = p.timeToReady(ctx, t, known[t.ref])
	}
	// A lead time that shrank while it ran would take the increase back.
	if !slices.ContainsFunc(plan.Spec.Windows, windows.LeadsByItself) {
		status.AutoLeadTime = nil
	} else if !leading || status.AutoLeadTime == nil {
		status.AutoLeadTime = &metav1.Duration{Duration: windows.AutoLead(p.targetStatuses())}
	}
	return nil
}

func describe(limit replicas.Limit, where string) string {
	if limit.Window == "" {
		return "no window" + where
	}
	return limit.Window + where + ": " + limit.Bounds()
}

func (p *pass) progressOf(ctx context.Context, level int32, cluster string) (all windows.Progress) {
	for _, t := range p.targets {
		if t.level != nil && *t.level == level {
			one := p.progress(ctx, t, cluster)
			all.Growing, all.Shrinking = cmp.Or(all.Growing, one.Growing), cmp.Or(all.Shrinking, one.Shrinking)
			all.Down = all.Down || one.Growing != "" && !p.hasReadyPod(t, cluster)
		}
	}
	return all
}

func (p *pass) targetStatuses() (statuses []scalingv1alpha1.TargetStatus) {
	for _, t := range p.targets {
		status := scalingv1alpha1.TargetStatus{
			APIVersion: t.object.GetAPIVersion(), Kind: t.object.GetKind(), Name: t.ref.Name,
			Level: t.level, Base: t.base, Replicas: t.count, Waiting: t.waiting, TimeToReady: t.timeToReady,
		}
		if t.count != nil && p.Dispatcher != nil {
			status.Replicas = new(t.window().Clamp(*t.count))
		}
		if window := t.limits.Fleet(); window.Window != "" && window.Plan != p.plan.Name {
			status.Waiting = cmp.Or(status.Waiting, window.Source()+" wins")
		} else if len(t.record.Waits) > 0 && t.record.Waits[0].Reason != replicas.WaitHold {
			status.Waiting = cmp.Or(status.Waiting, t.record.Waits[0].Message)
		}
		statuses = append(statuses, status)
	}
	return statuses
}

// describe fills in the targets and the conditions.
func (p *pass) describe() {
	plan := p.plan
	plan.Status.Targets = p.targetStatuses()
	reason, message := scalingv1alpha1.ReasonInEffect, cmp.Or(p.summary, "no window is open")
	switch until := plan.Spec.PausedUntil; {
	case p.invalid != "":
		reason, message = scalingv1alpha1.ReasonInvalidSpec, p.invalid
	case p.problems != nil:
		reason, message = scalingv1alpha1.ReasonInvalidTarget, strings.Join(p.problems, "; ")
	case plan.Spec.Suspend:
		reason, message = scalingv1alpha1.ReasonSuspended, "spec.suspend is set"
	case until != nil && p.now.Before(until.Time):
		reason, message = scalingv1alpha1.ReasonSuspended, "paused until "+replicas.Stamp(until.Time)
		p.wakeAt(until.Time)
	}
	var rivals []string
	for _, t := range p.targets {
		if i := slices.IndexFunc(t.record.Waits, func(w model.Wait) bool { return w.Reason == replicas.WaitRival }); i >= 0 && t.limits.Fleet().Plan == plan.Name {
			rivals = append(rivals, t.title()+": "+t.record.Waits[i].Message)
		}
	}
	conflict := conditions.Of(scalingv1alpha1.ConditionConflict, false, scalingv1alpha1.ReasonNoConflict, "nobody keeps undoing a count")
	if rivals != nil {
		conflict = conditions.Of(scalingv1alpha1.ConditionConflict, true, scalingv1alpha1.ReasonReverted, strings.Join(rivals, "; "))
	}
	conditions.Set(&plan.Status.Conditions, plan.Generation, conditions.Of(scalingv1alpha1.ConditionReady, p.invalid == "" && p.problems == nil, reason, message), conflict)
}

// store writes at once what others act on, and the rest at leisure.
func (p *pass) store(ctx context.Context, before *scalingv1alpha1.ScalingPlanStatus) error {
	plan := p.plan
	if equality.Semantic.DeepEqual(*before, plan.Status) {
		return nil
	}
	old := &windows.Plan{ObjectMeta: plan.ObjectMeta, Status: *before}
	if due := p.written.Add(coalesce); p.now.Before(due) && windows.Moved(old, plan) == nil && equality.Semantic.DeepEqual(before.Conditions, plan.Status.Conditions) {
		p.wakeAt(due)
		return nil
	}
	if err := p.client.Status().Update(ctx, plan); err != nil {
		return err
	}
	p.written = p.now
	about := model.About(scalingv1alpha1.GroupVersion.WithKind(scalingv1alpha1.ScalingPlanKind), plan)
	for _, name := range plan.Status.OpenWindows {
		if !slices.Contains(before.OpenWindows, name) {
			p.Events.Normal("WindowOpened", name, about)
		}
	}
	for _, name := range before.OpenWindows {
		if !slices.Contains(plan.Status.OpenWindows, name) {
			p.Events.Normal("WindowClosed", name, about)
		}
	}
	now, was := meta.FindStatusCondition(plan.Status.Conditions, scalingv1alpha1.ConditionReady), meta.FindStatusCondition(before.Conditions, scalingv1alpha1.ConditionReady)
	if now.Status == metav1.ConditionFalse && (was == nil || was.Message != now.Message) {
		p.Events.Warning(now.Reason, now.Message, about)
	}
	return nil
}
