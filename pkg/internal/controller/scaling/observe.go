package scaling

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	extensionsv1 "github.com/tideway-io/tideway/apis/extensions/v1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/gates"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/scale"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/watchdog"
	"github.com/tideway-io/tideway/pkg/internal/kube/bindingclient"
	"github.com/tideway-io/tideway/pkg/internal/kube/sources"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// observeSources returns a snapshot that has what names a target, but not the target itself.
func (r *reconciler) observeSources(ctx context.Context, ref model.Ref) (scale.Snapshot, error) {
	s := scale.Snapshot{Standalone: r.Standalone, Autoscaling: r.Autoscaling, Target: scale.Workload{Ref: ref}}
	var autoscalers autoscalingv1alpha1.FederatedHPAList
	var federated autoscalingv1alpha1.CronFederatedHPAList
	var tke extensionsv1.CronHPAList
	var pins scalingv1alpha1.ScalingPinList
	// These kinds are written too, so they are read through the client that waits for our own writes.
	err := errors.Join(
		sources.Find(ctx, r.mgr.Client(), ref, &autoscalers),
		// A write replaces an item's annotations and its status, and changes nothing that the item shares with the cache.
		sources.Find(ctx, r.mgr.Client(), ref, &federated, client.UnsafeDisableDeepCopy),
		sources.Find(ctx, r.mgr.Client(), ref, &tke),
		sources.Find(ctx, r.mgr.Client(), ref, &pins, client.UnsafeDisableDeepCopy),
	)
	if err != nil {
		return s, err
	}
	s.Autoscalers = autoscalers.Items
	slices.SortFunc(s.Autoscalers, func(a, b autoscalingv1alpha1.FederatedHPA) int { return cmp.Compare(a.Name, b.Name) })
	for i := range federated.Items {
		s.Crons = append(s.Crons, r.cronOf(&federated.Items[i]))
	}
	for i := range tke.Items {
		s.Crons = append(s.Crons, r.cronOf(&tke.Items[i]))
	}
	slices.SortStableFunc(s.Crons, func(a, b scale.Cron) int { return cmp.Compare(a.Rules.Name, b.Rules.Name) })

	s.Pins = pins.Items
	slices.SortFunc(s.Pins, func(a, b scalingv1alpha1.ScalingPin) int { return cmp.Compare(a.Name, b.Name) })

	s.Freezes, err = sources.Freezes(ctx, r.mgr.Cache(), ref.Namespace)
	if err != nil {
		return s, err
	}
	s.Plans, err = sources.Plans(ctx, r.mgr.Cache(), ref.Namespace)
	if err == nil && r.Standalone {
		s.Gates, err = r.observeGates(ctx, gates.Workload{Ref: ref})
	}
	return s, err
}

func (r *reconciler) cronOf(object client.Object) scale.Cron {
	if tke, is := object.(*extensionsv1.CronHPA); is {
		return scale.FromCronHPA(tke, r.CronHPAZone)
	}
	return scale.Cron{Rules: object.(*autoscalingv1alpha1.CronFederatedHPA)}
}

// observeGates finds the Watchdogs whose status holds a workload in a cluster, and its last refusal.
func (r *reconciler) observeGates(ctx context.Context, workload gates.Workload) (gates.Observed, error) {
	observed := gates.Observed{Refusal: r.waits.refusal(workload)}
	var watchdogs scalingv1alpha1.WatchdogList
	if err := sources.Find(ctx, r.mgr.Cache(), workload.Ref, &watchdogs, client.UnsafeDisableDeepCopy); err != nil {
		return observed, err
	}
	for i := range watchdogs.Items {
		if watchdog.Holds(&watchdogs.Items[i], workload.Ref, workload.Cluster) {
			observed.Watchdogs = append(observed.Watchdogs, watchdogs.Items[i].Name)
		}
	}
	slices.Sort(observed.Watchdogs)
	return observed, nil
}

// observeTarget adds the target to a snapshot, and the other objects that its size depends on.
func (r *reconciler) observeTarget(ctx context.Context, s *scale.Snapshot) error {
	ref := s.Target.Ref
	s.Target = r.readWorkload(ctx, ref)
	s.Shown = r.waits.get(gates.Workload{Ref: ref})
	s.LastLimit = r.waits.limit(gates.Workload{Ref: ref})
	s.LastSyncedCount = r.index.lastSyncedCount(ref)
	if !s.Target.Exists() {
		return nil
	}
	settings := scale.SettingsOf(s.Target.Object, s.Standalone)
	if len(s.Autoscalers) > 0 || settings.WriteBack || scale.Retains(s.Target.Object, s.Standalone) {
		s.Target.Members = r.readMembers(ctx, ref)
	}
	if len(s.Autoscalers) > 0 && !s.Standalone && ref.GroupKind == targets.ReplicaTemplate {
		s.Mirror = r.readPrimaryMirror(ctx, ref)
	}
	return errors.Join(r.observeHPAs(ctx, s), r.observeFollowed(ctx, s, settings))
}

// observeHPAs adds the HorizontalPodAutoscalers of a workload, or the workload of one.
func (r *reconciler) observeHPAs(ctx context.Context, s *scale.Snapshot) error {
	ref := s.Target.Ref
	if ref.GroupKind != targets.HPA {
		if len(s.Autoscalers) == 0 && len(s.Plans) == 0 && len(s.Pins) == 0 {
			return nil
		}
		var hpas autoscalingv2.HorizontalPodAutoscalerList
		err := sources.Find(ctx, r.mgr.Cache(), ref, &hpas)
		s.HPAs = hpas.Items
		if err != nil || s.Standalone {
			return err
		}
		return r.observeMembersAutoscalers(ctx, s)
	}
	if !s.Standalone {
		return nil // the binding gives each copy its bounds
	}
	named, _, _ := unstructured.NestedStringMap(s.Target.Object.Object, "spec", "scaleTargetRef")
	workload := model.NewRef(named["apiVersion"], named["kind"], ref.Namespace, named["name"])
	if len(s.Plans) == 0 && replicas.FreezeAt(s.Freezes, r.mgr.Now()) == nil && !r.isPinned(ctx, workload) {
		return nil // so that its kind need not be watched
	}
	s.Autoscaled = r.readWorkload(ctx, workload)
	return s.Autoscaled.TransientFailure()
}

// observeMembersAutoscalers adds a template's ScaledObjects and, if it has a pin, the clusters that its autoscalers go to.
func (r *reconciler) observeMembersAutoscalers(ctx context.Context, s *scale.Snapshot) (err error) {
	s.ScaledObjects, err = r.keda.Of(ctx, s.Target.Ref, scale.Retains(s.Target.Object, s.Standalone))
	if err != nil || len(s.Pins) == 0 {
		return err
	}
	s.AutoscaledIn = sets.New[string]()
	for _, ref := range s.PropagatedAutoscalers() {
		b, _, err := bindingclient.Find(ctx, r.mgr.Cache(), ref, client.UnsafeDisableDeepCopy)
		if err != nil {
			return err
		}
		if b == nil {
			continue
		}
		for _, cluster := range b.Spec.Clusters {
			s.AutoscaledIn.Insert(cluster.Name)
		}
	}
	return nil
}

// isPinned is true if a pin names a workload, whether or not it is in effect.
func (r *reconciler) isPinned(ctx context.Context, workload model.Ref) bool {
	var pins scalingv1alpha1.ScalingPinList
	err := sources.Find(ctx, r.mgr.Cache(), workload, &pins, client.UnsafeDisableDeepCopy)
	return err != nil || len(pins.Items) > 0
}

// observeFollowed adds what the target mirrors or follows, unless that is left to a rollout-operator. On a hub it never is,
// since the copies come without the annotations that it acts on.
func (r *reconciler) observeFollowed(ctx context.Context, s *scale.Snapshot, settings mirror.Settings) error {
	if settings.Follows == nil {
		return nil
	}
	ref := s.Target.Ref
	if s.Standalone && !r.Operator.TakeOver && ref.GroupKind == mirror.StatefulSet {
		deployments, err := r.Store.List(ctx, mirror.Deployment, ref.Namespace)
		if err != nil {
			return fmt.Errorf("looking for a rollout-operator: %w", err)
		}
		s.RolloutOperator = r.Operator.Sign(deployments)
	}
	if s.RolloutOperator != "" {
		return nil
	}

	followed := &scale.Followed{Workload: r.readWorkload(ctx, *settings.Follows)}
	s.Followed = followed
	if !followed.Exists() {
		return nil
	}
	if !followed.KeepsRecord() {
		followed.Scale, followed.Failure = r.readScale(ctx, followed.Ref)
	}
	if settings.Leader {
		followed.Members = r.readMembers(ctx, followed.Ref)
	}
	followed.PrimaryMirror, _ = r.index.primaryMirror(followed.Ref)
	followed.Cycle = mirror.Cycle(ref, func(next model.Ref) *model.Ref {
		if next.GroupKind != mirror.StatefulSet && next.GroupKind != mirror.Deployment {
			return nil
		}
		object, _ := r.Store.Get(ctx, next) // what cannot be read is reported by its own follower
		return scale.SettingsOf(object, s.Standalone).Follows
	})
	return nil
}

func (r *reconciler) readWorkload(ctx context.Context, ref model.Ref) scale.Workload {
	w := scale.Workload{Ref: ref}
	w.Kind, w.Failure = r.Store.Kind(ctx, ref.GroupKind)
	if w.Failure == nil && w.HasSize() {
		w.Object, w.Failure = r.Store.Get(ctx, ref)
	}
	return w
}

// readPrimaryMirror returns nil if there is none that can be read.
func (r *reconciler) readPrimaryMirror(ctx context.Context, ref model.Ref) *scale.Workload {
	primary, found := r.index.primaryMirror(ref)
	if !found {
		return nil
	}
	w := r.readWorkload(ctx, primary)
	if !w.Exists() {
		return nil
	}
	w.Members = r.readMembers(ctx, primary)
	return &w
}

// readMembers is empty for a standalone cluster's workload, which is no template.
func (r *reconciler) readMembers(ctx context.Context, ref model.Ref) scale.Members {
	if r.Standalone {
		return scale.Members{}
	}
	m := scale.Members{Disconnected: sets.New[string](), Expected: sets.New[string]()}
	m.Plan, m.Reports = r.Fleet.Reports(ref)
	m.HasBinding = m.Plan == nil && bindingclient.MayExist(ctx, r.mgr.Cache(), ref)
	for cluster, report := range m.Reports {
		disconnected := r.Fleet.Member(cluster).Connection() == nil
		if disconnected {
			m.Disconnected.Insert(cluster)
		}
		if (disconnected || !report.Known) && sources.ClusterReady(ctx, r.mgr.Cache(), cluster) {
			m.Expected.Insert(cluster)
		}
	}
	return m
}

func (r *reconciler) readScale(ctx context.Context, ref model.Ref) (*int32, error) {
	objects, err := r.Store.Client(ctx, ref)
	if err != nil {
		return nil, err
	}
	answer, err := objects.Get(ctx, ref.Name, metav1.GetOptions{}, "scale")
	if err != nil {
		return nil, err
	}
	return new(scale.CountOfScale(answer)), nil
}
