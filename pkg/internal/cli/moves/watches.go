package moves

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
)

// remindEvery is how often a command says what it is waiting for.
const remindEvery = 15 * time.Second

// watches is the Feed of a real API server. Each kind is read once, and then watched. An outage only delays it.
type watches struct {
	changes  chan Change
	failures chan error
	ticks    <-chan time.Time
	// unsynced are the kinds of which Next has yet to return every object.
	unsynced []cache.ResourceEventHandlerRegistration
}

func startWatches(ctx context.Context, config *rest.Config, cluster string) (Feed, error) {
	c, err := client.NewWithWatch(config, client.Options{Scheme: scheme.New()})
	if err != nil {
		return nil, err
	}
	w := &watches{changes: make(chan Change), failures: make(chan error, 1), ticks: time.Tick(remindEvery)}
	err = errors.Join(
		w.start(ctx, c, &workv1alpha2.ResourceBinding{}, &workv1alpha2.ResourceBindingList{}, fields.Everything()),
		w.start(ctx, c, &workv1alpha2.ClusterResourceBinding{}, &workv1alpha2.ClusterResourceBindingList{}, fields.Everything()),
	)
	if cluster != "" && err == nil {
		err = w.start(ctx, c, &clusterv1alpha1.Cluster{}, &clusterv1alpha1.ClusterList{}, fields.OneTermEqualSelector("metadata.name", cluster))
	}
	return w, err
}

func (w *watches) start(ctx context.Context, c client.WithWatch, example client.Object, emptyList client.ObjectList, selector fields.Selector) error {
	newList := func() client.ObjectList { return emptyList.DeepCopyObject().(client.ObjectList) }
	selecting := func(options metav1.ListOptions) *client.ListOptions {
		if options.ResourceVersion == "0" && !options.Watch {
			options.ResourceVersion = "" // a list from a cache may lack a workload that was placed a moment ago
		}
		return &client.ListOptions{Raw: &options, FieldSelector: selector, Limit: options.Limit, Continue: options.Continue}
	}
	informer := cache.NewSharedInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list := newList()
			return list, c.List(ctx, list, selecting(options))
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.Watch = true
			return c.Watch(ctx, newList(), selecting(options))
		},
	}, example, 0)
	registration, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { w.send(ctx, object, false) },
		UpdateFunc: func(_, object any) { w.send(ctx, object, false) },
		DeleteFunc: func(object any) { w.send(ctx, object, true) },
	})
	if err = errors.Join(err, informer.SetTransform(trim), informer.SetWatchErrorHandler(w.onError)); err != nil {
		return err
	}
	w.unsynced = append(w.unsynced, registration)
	go informer.RunWithContext(ctx)
	return nil
}

// trim drops the long parts of a binding, which no command reads.
func trim(object any) (any, error) {
	switch object := object.(type) {
	case *workv1alpha2.ResourceBinding:
		object.ManagedFields, object.Status.AggregatedStatus = nil, nil
	case *workv1alpha2.ClusterResourceBinding:
		object.ManagedFields, object.Status.AggregatedStatus = nil, nil
	}
	return object, nil
}

// onError ends the command for a refusal. The informer tries again after any other error.
func (w *watches) onError(_ *cache.Reflector, err error) {
	if !apierrors.IsForbidden(err) && !apierrors.IsUnauthorized(err) {
		return
	}
	select {
	case w.failures <- fmt.Errorf("following the hub: %w", err):
	default:
	}
}

func (w *watches) send(ctx context.Context, object any, deleted bool) {
	if missed, was := object.(cache.DeletedFinalStateUnknown); was {
		object = missed.Obj
	}
	change := Change{Deleted: deleted}
	switch object := object.(type) {
	case *clusterv1alpha1.Cluster:
		change.Cluster = object
	case bindings.Scoped:
		change.Binding = bindings.From(object)
	}
	select {
	case w.changes <- change:
	case <-ctx.Done():
	}
}

func (w *watches) Next(ctx context.Context) (changes []Change, err error) {
	for {
		var synced <-chan struct{}
		if len(w.unsynced) > 0 {
			synced = w.unsynced[0].HasSyncedChecker().Done()
		}
		select {
		case change := <-w.changes:
			changes = append(changes, change)
		case <-w.ticks:
			changes = append(changes, Change{})
		case <-synced:
			w.unsynced = w.unsynced[1:]
		case err := <-w.failures:
			return nil, err
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if len(w.unsynced) == 0 {
			return changes, nil
		}
	}
}
