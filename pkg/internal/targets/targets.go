// Package targets relates cron rules, autoscalers and Watchdogs to the objects that they scale.
package targets

import (
	"context"
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	extensionsv1 "github.com/tideway-io/tideway/apis/extensions/v1"
	rolloutv1 "github.com/tideway-io/tideway/apis/rolloutoperator/v1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/templates"
)

const index = "scaleTarget"

// FederatedHPA and HPA are the kinds of target that have bounds in place of a count.
var (
	FederatedHPA = schema.GroupKind{Group: autoscalingv1alpha1.GroupVersion.Group, Kind: autoscalingv1alpha1.FederatedHPAKind}
	HPA          = schema.GroupKind{Group: autoscalingv2.GroupName, Kind: "HorizontalPodAutoscaler"}
)

// ReplicaTemplate is the kind of target that has a count and no pods.
var ReplicaTemplate = rolloutv1.GroupVersion.WithKind(rolloutv1.ReplicaTemplateKind).GroupKind()

// HasBounds is true for an autoscaler.
func HasBounds(kind schema.GroupKind) bool { return kind == FederatedHPA || kind == HPA }

// Of returns the target of a CronFederatedHPA, a CronHPA, a FederatedHPA or a HorizontalPodAutoscaler.
func Of(source client.Object) templates.Ref {
	var named autoscalingv2.CrossVersionObjectReference
	switch source := source.(type) {
	case *autoscalingv1alpha1.CronFederatedHPA:
		named = source.Spec.ScaleTargetRef
	case *extensionsv1.CronHPA:
		named = source.Spec.ScaleTargetRef
	case *autoscalingv1alpha1.FederatedHPA:
		named = source.Spec.ScaleTargetRef
	case *autoscalingv2.HorizontalPodAutoscaler:
		named = source.Spec.ScaleTargetRef
	}
	ref := templates.NewRef(named.APIVersion, named.Kind, source.GetNamespace(), named.Name)
	for _, kind := range []schema.GroupKind{FederatedHPA, HPA} {
		if named.APIVersion == "" && named.Kind == kind.Kind {
			ref.GroupKind = kind
		}
	}
	return ref
}

// Named returns the Ref of a workload that a Watchdog names.
func Named(watchdog *scalingv1alpha1.Watchdog, named scalingv1alpha1.WorkloadReference) templates.Ref {
	return templates.NewRef(named.APIVersion, named.Kind, watchdog.Namespace, named.Name)
}

// Dependents returns what a Watchdog, which may be nil, names as a dependent or has yet to release.
func Dependents(watchdog *scalingv1alpha1.Watchdog) (refs []templates.Ref) {
	if watchdog == nil {
		return nil
	}
	add := func(named scalingv1alpha1.WorkloadReference) {
		if ref := Named(watchdog, named); !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
	}
	for _, dependent := range watchdog.Spec.Dependents {
		add(dependent.Ref)
	}
	for _, cluster := range watchdog.Status.Clusters {
		for _, named := range slices.Concat(cluster.Held, cluster.Released) {
			add(named)
		}
	}
	return refs
}

// Index prepares a cache for Find.
func Index(ctx context.Context, indexer client.FieldIndexer) error {
	for _, example := range []client.Object{
		&autoscalingv1alpha1.CronFederatedHPA{}, &extensionsv1.CronHPA{}, &autoscalingv1alpha1.FederatedHPA{}, &autoscalingv2.HorizontalPodAutoscaler{},
	} {
		err := indexer.IndexField(ctx, example, index, func(source client.Object) []string {
			if source.GetDeletionTimestamp() != nil {
				return nil
			}
			return []string{key(Of(source))}
		})
		if err != nil {
			return fmt.Errorf("indexing %T: %w", example, err)
		}
	}
	return indexer.IndexField(ctx, &scalingv1alpha1.Watchdog{}, index, func(source client.Object) (keys []string) {
		if watchdog := source.(*scalingv1alpha1.Watchdog); watchdog.DeletionTimestamp == nil {
			for _, dependent := range watchdog.Spec.Dependents {
				keys = append(keys, key(Named(watchdog, dependent.Ref)))
			}
		}
		return keys
	})
}

// Find fills a list with the sources that name a target and are not being deleted.
func Find(ctx context.Context, cache client.Reader, target templates.Ref, list client.ObjectList) error {
	if err := cache.List(ctx, list, client.InNamespace(target.Namespace), client.MatchingFields{index: key(target)}); err != nil {
		return fmt.Errorf("listing what scales %s: %w", target, err)
	}
	return nil
}

func key(ref templates.Ref) string {
	return ref.GroupKind.String() + "/" + ref.Namespace + "/" + ref.Name
}

// ClusterReady says whether a member is believed healthy, and so will be heard from in a moment if it has not been yet.
func ClusterReady(ctx context.Context, cache client.Reader, name string) bool {
	var cluster clusterv1alpha1.Cluster
	return cache.Get(ctx, client.ObjectKey{Name: name}, &cluster, client.UnsafeDisableDeepCopy) == nil && cluster.Ready()
}

// Plans returns the cache's own ScalingPlans of a namespace, which must not be modified.
func Plans(ctx context.Context, cache client.Reader, namespace string) ([]scalingv1alpha1.ScalingPlan, error) {
	var plans scalingv1alpha1.ScalingPlanList
	if namespace == "" {
		return nil, nil
	} else if err := cache.List(ctx, &plans, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing ScalingPlans: %w", err)
	}
	return plans.Items, nil
}
