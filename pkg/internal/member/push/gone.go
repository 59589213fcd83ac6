package push

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/kube/watch"
)

// goneCopies are those that the member has said are deleted, while the cache still has them. One that is wanted again at
// once would otherwise be reported as running. The zero value is empty, and it is safe for concurrent use.
type goneCopies struct {
	mu   sync.Mutex
	uids map[cache.ObjectName]types.UID
}

// add does nothing if the cache has dropped the copy already.
func (g *goneCopies) add(copies *watch.Cache[delivery.Copy], name cache.ObjectName, uid types.UID) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if held := copies.Get(name); held == nil || held.UID != uid {
		return
	}
	if g.uids == nil {
		g.uids = map[cache.ObjectName]types.UID{}
	}
	g.uids[name] = uid
}

// get returns the cached copy, or nil if there is none or it is gone.
func (g *goneCopies) get(copies *watch.Cache[delivery.Copy], name cache.ObjectName) *delivery.Copy {
	g.mu.Lock()
	defer g.mu.Unlock()
	held := copies.Get(name)
	if uid, gone := g.uids[name]; gone && held != nil && held.UID == uid {
		return nil
	}
	return held
}

// observe forgets a copy once the cache has dropped it.
func (g *goneCopies) observe(change watch.Change[delivery.Copy]) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if change.New == nil || change.New.UID != g.uids[change.Name] {
		delete(g.uids, change.Name)
	}
}
