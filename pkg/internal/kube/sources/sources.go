// Package sources finds, in a cache, the cron rules, autoscalers, pins, freezes, Watchdogs and ScalingPlans that scale an object.
package sources

import (
	"context"
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	extensionsv1 "github.com/tideway-io/tideway/apis/extensions/v1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

const index = "scaleTarget"

// Index prepares a cache for Find.
func Index(ctx context.Context, indexer client.FieldIndexer) error {
	for _, example := range []client.Object{
		&autoscalingv1alpha1.CronFederatedHPA{}, &extensionsv1.CronHPA{}, &autoscalingv1alpha1.FederatedHPA{}, &autoscalingv2.HorizontalPodAutoscaler{},
	} {
		err := indexer.IndexField(ctx, example, index, func(source client.Object) []string {
			if source.GetDeletionTimestamp() != nil {
				return nil
			}
			return []string{key(targets.Of(source))}
		})
		if err != nil {
			return fmt.Errorf("indexing %T: %w", example, err)
		}
	}
	err := indexer.IndexField(ctx, &scalingv1alpha1.ScalingPin{}, index, func(pin client.Object) []string { return []string{key(targets.Of(pin))} })
	if err != nil {
		return fmt.Errorf("indexing ScalingPins: %w", err)
	}
	return indexer.IndexField(ctx, &scalingv1alpha1.Watchdog{}, index, func(source client.Object) (keys []string) {
		if watchdog := source.(*scalingv1alpha1.Watchdog); watchdog.DeletionTimestamp == nil {
			for _, dependent := range watchdog.Spec.Dependents {
				keys = append(keys, key(targets.Named(watchdog, dependent.Ref)))
			}
		}
		return keys
	})
}

// Find fills a list with the sources that name a target. Of those that are being deleted it has only the pins.
func Find(ctx context.Context, cache client.Reader, target model.Ref, list client.ObjectList, options ...client.ListOption) error {
	options = append(options, &client.ListOptions{Namespace: target.Namespace, FieldSelector: fields.OneTermEqualSelector(index, key(target))})
	if err := cache.List(ctx, list, options...); err != nil {
		return fmt.Errorf("listing what scales %s: %w", target, err)
	}
	return nil
}

func key(ref model.Ref) string {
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
