package hub

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/kube/packed"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
)

type newInformer = func(toolscache.ListerWatcher, runtime.Object, time.Duration, toolscache.Indexers) toolscache.SharedIndexInformer

// newInformerWith packs the numerous kinds, and has the watcher watch them. The cache must have no selector or namespace for those.
func newInformerWith(watcher process.JSONWatcher) newInformer {
	return func(source toolscache.ListerWatcher, example runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
		resource, empty := numerous(example)
		if empty == nil {
			return toolscache.NewSharedIndexInformer(source, example, resync, indexers)
		}
		return packed.NewInformer(&toolscache.ListWatch{
			ListWithContextFunc: toolscache.ToListerWithContext(source).ListWithContext,
			WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
				return watcher.Watch(ctx, resource, empty, options)
			},
		}, example, resync, indexers)
	}
}

// numerous knows the kinds of which a hub may have one for each workload. For any other, its object is nil.
func numerous(example runtime.Object) (resource schema.GroupVersionResource, empty runtime.Object) {
	switch example.(type) {
	case *workv1alpha2.ResourceBinding:
		return workv1alpha2.GroupVersion.WithResource("resourcebindings"), &workv1alpha2.ResourceBinding{}
	case *policyv1alpha1.PropagationPolicy:
		return policyv1alpha1.GroupVersion.WithResource("propagationpolicies"), &policyv1alpha1.PropagationPolicy{}
	case *autoscalingv1alpha1.CronFederatedHPA:
		return autoscalingv1alpha1.GroupVersion.WithResource("cronfederatedhpas"), &autoscalingv1alpha1.CronFederatedHPA{}
	}
	return resource, nil
}
