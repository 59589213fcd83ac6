package plan

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/record"
	scaletargets "github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// target is a workload that the plan selects, or has yet to put back.
type target struct {
	Workload
	ref model.Ref
	// level is nil for one that is no longer selected.
	level *int32
	// limits are those of every plan that selects it.
	limits windows.Limits
	// window is the one that the writer of replicas keeps its count to.
	window replicas.Limit
	record replicas.Record
	// count and base are nil for a CronJob. base is also nil while the record cannot be read.
	count, base *int32
	// sizedByKEDA names its ScaledObject in a standalone cluster, if it has one.
	sizedByKEDA string
	// narrowed is true while a window has changed the bounds of its autoscaler.
	narrowed bool
	// unreadable is set if its record, or its autoscaler's, cannot be read. What was done to it is then unknown.
	unreadable model.Wait
}

func (t target) title() string { return t.ref.GroupKind.Kind + " " + t.ref.Name }

// findTargets returns the targets in order, and what is wrong with them.
func findTargets(s Snapshot, valid bool) ([]target, model.Waits) {
	// Each workload in the status stays there until it has been put back. An invalid plan keeps its levels too.
	deleting := s.Plan.DeletionTimestamp != nil
	levels := map[model.Ref]*int32{}
	for _, known := range s.Plan.Status.Targets {
		ref := windows.RefOf(s.Plan, known)
		levels[ref] = nil
		if !valid && !deleting {
			levels[ref] = known.Level
		}
	}
	var problems model.Waits
	if valid && !deleting {
		maps.Copy(levels, selectWorkloads(s))
		problems = checkSelectors(s)
	}

	var targets []target
	for _, ref := range slices.SortedFunc(maps.Keys(levels), model.Ref.Compare) {
		if _, exists := s.Workloads[ref]; !exists {
			continue
		}
		t := readTarget(s, ref, levels[ref])
		if t.level == nil && !t.mayNeedRestoring(s.Plan.Name) {
			continue
		}
		targets = append(targets, t)
		if !t.unreadable.IsZero() {
			problems = append(problems, problemf("%s: %s", t.title(), t.unreadable))
		}
		if t.level != nil && t.sizedByKEDA != "" {
			problems = append(problems, problemf("%s is left alone, because KEDA would undo a window; give ScaledObject %s a cron trigger instead", t.title(), t.sizedByKEDA))
		}
		if canOnlySleep(s, t) {
			problems = append(problems, problemf("%s can only sleep, because its members keep their own counts; "+
				"propagate its HorizontalPodAutoscaler or ScaledObject from the hub, or remove its label %s", t.title(), workv1alpha2.RetainReplicasLabel))
		}
	}
	return targets, problems
}

// isCandidate leaves a hub's copies to that hub. A template gets no such exemption, since its author can write the mark.
func isCandidate(s Snapshot, ref model.Ref) bool {
	workload, exists := s.Workloads[ref]
	if !exists || !s.Kinds[ref.GroupKind].CanBeTarget() {
		return false
	}
	return !s.Standalone || workload.Object.GetAnnotations()[render.HubAnnotation] == ""
}

// selectWorkloads returns the level of each workload that the spec selects.
func selectWorkloads(s Snapshot) map[model.Ref]*int32 {
	levels := map[model.Ref]*int32{}
	for ref, workload := range s.Workloads {
		level := windows.Selects(s.Plan, ref, workload.Object.GetLabels())
		if level != nil && isCandidate(s, ref) {
			levels[ref] = level
		}
	}
	return levels
}

// checkSelectors names the entries of spec.targets that lead nowhere.
func checkSelectors(s Snapshot) model.Waits {
	var problems model.Waits
	for i, spec := range s.Plan.Spec.Targets {
		kind := windows.KindOf(spec)
		answer := s.Kinds[kind]
		switch {
		case errors.Is(answer.Err, model.ErrNotServed):
			problems = append(problems, problemf("spec.targets[%d]: the API server serves no kind %q; check apiVersion and kind", i, kind))
		case errors.Is(answer.Err, model.ErrNotWatchable):
			problems = append(problems, problemf("spec.targets[%d]: %s cannot be watched; name a workload or a CronJob", i, kind))
		case !answer.CanBeTarget():
			problems = append(problems, problemf("spec.targets[%d]: %s has no count to bound; name a workload or a CronJob, whose autoscaler then follows", i, kind))
		case spec.Name != "" && !isCandidate(s, model.Ref{GroupKind: kind, Namespace: s.Plan.Namespace, Name: spec.Name}):
			problems = append(problems, problemf("spec.targets[%d]: there is no %s %s; create it, or correct the name", i, spec.Kind, spec.Name))
		}
	}
	return problems
}

// canOnlySleep is true for a target whose members keep their own counts, with no autoscaler that could be given the bounds.
func canOnlySleep(s Snapshot, t target) bool {
	if s.Standalone || t.level == nil || !render.Retains(t.Object) || len(t.Autoscalers) > 0 || t.HasScaledObject {
		return false
	}
	return slices.ContainsFunc(s.Plan.Spec.Windows, func(w scalingv1alpha1.Window) bool {
		return ptr.Deref(w.MinReplicas, 0) > 0 || ptr.Deref(w.MaxReplicas, 0) > 0
	})
}

func readTarget(s Snapshot, ref model.Ref, level *int32) target {
	workload := s.Workloads[ref]
	instance := replicas.InstanceOf(workload.Object, workload.Kind.ReplicasPath)
	t := target{Workload: workload, ref: ref, level: level, limits: windows.Resolve(s.Plans, workload.Object), count: instance.Count}

	// On a hub, the bounds go to the autoscalers' copies, and the hub's own autoscaler is not written.
	boundsAutoscaler := s.Standalone && len(workload.Autoscalers) > 0
	t.window = t.limits.Fleet()
	if render.Retains(workload.Object) {
		t.window = t.window.Asleep()
	}
	if boundsAutoscaler {
		t.window = t.window.BesideHPA()
		t.narrowed, t.unreadable = readAutoscalers(workload)
		t.sizedByKEDA = scaletargets.ScaledObjectAmong(workload.Autoscalers)
	}
	if t.sizedByKEDA != "" {
		t.window = replicas.Limit{}
	}

	stored, err := replicas.ReadRecord(workload.Object.GetAnnotations())
	if err != nil {
		t.unreadable = model.Waitf(record.Reason, "%v", err)
		return t
	}
	if s.Standalone {
		stored = stored.Reconcile(instance) // holds are on the workload itself
	}
	t.record, _ = t.limits.Recover(stored, workload.Object, t.count)
	t.base = t.count
	if t.count != nil && t.record.Stands(*t.count) {
		t.base = cmp.Or(t.record.Base, t.count)
	}
	return t
}

func readAutoscalers(workload Workload) (narrowed bool, unreadable model.Wait) {
	for _, autoscaler := range workload.Autoscalers {
		stored, err := replicas.ReadRecord(autoscaler.Annotations)
		if err != nil {
			unreadable = model.Waitf(record.Reason, "HorizontalPodAutoscaler %s: %v", autoscaler.Name, err)
		}
		narrowed = narrowed || stored.Narrowed != nil
	}
	return narrowed, unreadable
}

// mayNeedRestoring says whether something that a plan did may still have to be undone. A Watchdog's hold, a drain, a pin and
// another plan's window are not this one's to wait for.
func (t target) mayNeedRestoring(plan string) bool {
	if !t.unreadable.IsZero() {
		return true
	}
	if window := t.limits.Fleet(); window.InForce() {
		return window.Plan == plan
	}
	suspended := t.Object.GetAnnotations()[windows.SuspendedAnnotation] != ""
	asleep := strings.Contains(replicas.InstanceOf(t.Object, nil).HeldBy, replicas.SleepPrefix)
	bounded := !ptr.Equal(t.base, t.count) && len(t.record.Waits) == 0
	return suspended || asleep || bounded || t.narrowed || t.record.Rival != nil
}
