package binding

import (
	"context"
	"fmt"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/kube/bindingclient"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// users finds a binding that keeps a cluster from leaving. That is asked again and again until none does, so the binding
// that was found last is looked at before the rest.
type users struct {
	// last has a client.ObjectKey by the cluster's name.
	last sync.Map
}

// inUse is the Controller's InUse.
func (u *users) inUse(ctx context.Context, cache client.Reader, cluster string, isActive func(model.Ref) bool) (bool, error) {
	uses := func(b *bindings.Binding) (bool, error) {
		if b == nil || !controllerutil.ContainsFinalizer(b, bindings.Finalizer(b)) && !isActive(bindings.Ref(b)) {
			return false, nil
		}
		named, err := bindings.MayHaveCopy(b, cluster)
		if err != nil {
			return true, fmt.Errorf("binding %s may have a copy in %s: %w", client.ObjectKeyFromObject(b), cluster, err)
		}
		return named, nil
	}
	if last, known := u.last.Load(cluster); known {
		key := last.(client.ObjectKey)
		b, err := bindingclient.Get(ctx, cache, key.Namespace, key.Name)
		if err != nil {
			return false, err
		}
		if used, err := uses(b); used {
			return true, err
		}
		u.forget(cluster)
	}
	all, err := bindingclient.List(ctx, cache, "")
	for _, b := range all {
		if used, err := uses(b); used {
			u.last.Store(cluster, client.ObjectKeyFromObject(b))
			return true, err
		}
	}
	return false, err
}

func (u *users) forget(cluster string) { u.last.Delete(cluster) }
