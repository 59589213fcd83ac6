package lease

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// catchUpTimeout bounds one attempt. The elector then logs why it failed, and reads the lease again.
const catchUpTimeout = 10 * time.Second

var errBehind = errors.New("their watch has yet to catch up")

// caches are a manager's informers. A standby's may lag behind what the last leader saw, and acting on them would undo
// that leader's work: an old policy would move a workload back.
type caches struct {
	mu     sync.Mutex
	stores map[runtime.Object]cache.Store
}

func (c *caches) newInformer(source cache.ListerWatcher, example runtime.Object, resync time.Duration, indexers cache.Indexers) cache.SharedIndexInformer {
	informer := cache.NewSharedIndexInformer(source, example, resync, indexers)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stores[example] = informer.GetStore()
	return informer
}

// catchUp waits until every cache has all that the server has now. The caches must not have selectors.
func (c *caches) catchUp(ctx context.Context, live client.Reader, scheme *runtime.Scheme) error {
	ctx, cancel := context.WithTimeout(ctx, catchUpTimeout)
	defer cancel()
	c.mu.Lock()
	stores := maps.Clone(c.stores)
	c.mu.Unlock()
	var all errgroup.Group
	for example, store := range stores {
		all.Go(func() error {
			kind, err := apiutil.GVKForObject(example, scheme)
			if err != nil {
				return err
			}
			list := &metav1.PartialObjectMetadataList{}
			list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
			if err := await(ctx, store, list, live); err != nil {
				return fmt.Errorf("cannot lead with the %s objects that this process has: %w", kind.Kind, err)
			}
			return nil
		})
	}
	return all.Wait()
}

func await(ctx context.Context, store cache.Store, list *metav1.PartialObjectMetadataList, live client.Reader) (err error) {
	if wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		err = live.List(ctx, list)
		return err == nil || apierrors.IsNotFound(err), nil
	}) != nil {
		return err
	} else if err != nil {
		return nil // a kind whose CRD is gone must not keep every process from leading
	}
	if wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(context.Context) (bool, error) { return reached(store, list), nil }) != nil {
		return errBehind
	}
	return nil
}

// reached compares the objects too, because a watch hears nothing of the time in which they did not change.
func reached(store cache.Store, list *metav1.PartialObjectMetadataList) bool {
	if order, err := resourceversion.CompareResourceVersion(store.LastStoreSyncResourceVersion(), list.ResourceVersion); err == nil && order >= 0 {
		return true
	}
	for i := range list.Items {
		listed := &list.Items[i]
		if cached, found, _ := store.Get(listed); !found || cached.(metav1.Object).GetResourceVersion() != listed.ResourceVersion {
			return false
		}
	}
	return len(store.ListKeys()) == len(list.Items)
}
