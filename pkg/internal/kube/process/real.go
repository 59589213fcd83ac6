package process

import (
	"context"
	"fmt"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/tideway-io/tideway/pkg/internal/kube/barrier"
)

// Real is the Manager of a real process, on controller-runtime's.
type Real struct {
	Clients
	manager.Manager
	uncached client.Client
}

var _ Manager = (*Real)(nil)

// NewReal sends nothing.
func NewReal(mgr manager.Manager) (*Real, error) {
	clients, err := NewClients(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	watcher, err := NewJSONWatcher(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	clients.dynamic = dynamicWithWatcher{clients.dynamic, watcher}
	uncached, err := client.New(mgr.GetConfig(), client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient()})
	return &Real{Clients: clients, Manager: mgr, uncached: uncached}, err
}

// Client implements Manager.
func (r *Real) Client() client.Client { return r.GetClient() }

// Cache implements Manager.
func (r *Real) Cache() client.Reader { return r.GetCache() }

// Uncached implements Manager.
func (r *Real) Uncached() client.Client { return r.uncached }

// IndexField implements Manager.
func (r *Real) IndexField(ctx context.Context, example client.Object, field string, extract client.IndexerFunc) error {
	return r.GetFieldIndexer().IndexField(ctx, example, field, extract)
}

// OnChange implements Manager.
func (r *Real) OnChange(ctx context.Context, example client.Object, handler cache.ResourceEventHandler) error {
	informer, err := r.GetCache().GetInformer(ctx, example)
	if err != nil {
		return fmt.Errorf("watching %T: %w", example, err)
	}
	_, err = informer.AddEventHandler(handler)
	return err
}

// CatchUp implements Manager.
func (r *Real) CatchUp(ctx context.Context, object client.Object) error {
	kind, err := r.uncached.GroupVersionKindFor(object)
	if err != nil {
		return err
	}
	mapping, err := r.GetRESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return err
	}
	informer, err := r.GetCache().GetInformer(ctx, object)
	if err != nil {
		return err
	}
	withStore, hasStore := informer.(interface{ GetStore() cache.Store })
	if !hasStore {
		return fmt.Errorf("the cache of %s has no store", kind.Kind)
	}
	return barrier.Wait(ctx, r, barrier.Target{
		Name: kind.Kind, Server: r.metadata.Resource(mapping.Resource), Cache: barrier.Informer(withStore.GetStore()), Scope: cache.MetaObjectToName(object),
	})
}

// Leads implements Manager.
func (r *Real) Leads() bool {
	select {
	case <-r.Elected():
		return true
	default:
		return false
	}
}

// OnLead implements Manager.
func (r *Real) OnLead(task func(context.Context) error) error {
	return r.Add(manager.RunnableFunc(task))
}

// Serve implements Manager. A write that loses a race is routine, so it backs off without being logged.
func (r *Real) Serve(q Queue, workers int, pass func(context.Context, any) error) error {
	own := q.(*systemQueue)
	_, err := controller.NewTyped(own.name, r.Manager, controller.TypedOptions[any]{
		MaxConcurrentReconciles: workers,
		NewQueue: func(string, workqueue.TypedRateLimiter[any]) workqueue.TypedRateLimitingInterface[any] {
			return own.keys
		},
		LogConstructor: func(key *any) logr.Logger {
			log := r.GetLogger().WithValues("controller", own.name)
			if key != nil {
				log = log.WithValues("object", *key)
			}
			return log
		},
		Reconciler: reconcile.TypedFunc[any](func(ctx context.Context, key any) (reconcile.Result, error) {
			err := pass(ctx, key)
			if apierrors.IsConflict(err) {
				return reconcile.Result{Requeue: true}, nil //nolint:staticcheck // nothing else asks for backoff without a log line
			}
			return reconcile.Result{}, err
		}),
	})
	return err
}
