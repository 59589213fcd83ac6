package machine

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/kube/barrier"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
)

// Manager is a process with the caches and clients of one API server. Its cache holds only kinds that have a Go type.
type Manager struct {
	*Process
	// Standby keeps the process from leading while it is set. The machine has no lease, so it is for the caller to have only one
	// leader at a time.
	Standby bool

	connection *apiserver.Client
	informers  map[schema.GroupKind]*informer
	// cacheWatches are those of the informers.
	cacheWatches []*Watch
	leads        bool
	onLead       []func()
	leaderTasks  int
}

var _ process.Manager = (*Manager)(nil)

// NewManager sends nothing. Set the controllers up, and then run steps: the caches fill, and a Lead step starts the workers.
func (p *Process) NewManager(server *apiserver.Server) *Manager {
	m := &Manager{Process: p, connection: p.Connect(server), informers: map[schema.GroupKind]*informer{}}
	p.managers = append(p.managers, m)
	return m
}

// Client implements process.Manager.
func (m *Manager) Client() client.Client {
	return cachedClient{Client: m.connection.ControllerRuntime(m.noteWrite), reader: cacheReader{manager: m, awaitsWrites: true}}
}

// Cache implements process.Manager.
func (m *Manager) Cache() client.Reader { return cacheReader{manager: m} }

// Uncached implements process.Manager.
func (m *Manager) Uncached() client.Client { return m.connection.ControllerRuntime(nil) }

// Typed implements process.Manager.
func (m *Manager) Typed() kubernetes.Interface { return m.connection.Typed() }

// Dynamic implements process.Manager.
func (m *Manager) Dynamic() dynamic.Interface { return m.connection.Dynamic() }

// Metadata implements process.Manager.
func (m *Manager) Metadata() metadata.Interface { return m.connection.Metadata() }

// IndexField implements process.Manager.
func (m *Manager) IndexField(_ context.Context, example client.Object, field string, extract client.IndexerFunc) error {
	i, err := m.informerFor(example)
	if err != nil {
		return err
	}
	if i.indexes[field] != nil {
		return fmt.Errorf("the cache of %T already has the index %s", example, field)
	}
	i.indexes[field] = extract
	return nil
}

// OnChange implements process.Manager.
func (m *Manager) OnChange(_ context.Context, example client.Object, handler cache.ResourceEventHandler) error {
	i, err := m.informerFor(example)
	if err != nil {
		return err
	}
	i.handlers = append(i.handlers, handler)
	for _, e := range i.entries {
		handler.OnAdd(e.object, true)
	}
	return nil
}

// CatchUp implements process.Manager.
func (m *Manager) CatchUp(ctx context.Context, object client.Object) error {
	i, err := m.informerFor(object)
	if err != nil {
		return err
	}
	return barrier.Wait(ctx, i, barrier.Target{
		Name: i.mapping.GroupVersionKind.Kind, Server: m.Metadata().Resource(i.mapping.Resource), Cache: i, Scope: cache.MetaObjectToName(object),
	})
}

// Leads implements process.Manager.
func (m *Manager) Leads() bool { return m.leads }

// OnLead implements process.Manager. Each task is a step of its own.
func (m *Manager) OnLead(task func(context.Context) error) error {
	m.leaderTasks++
	name := fmt.Sprint("the leader's task ", m.leaderTasks)
	m.whenLeading(func() { m.addTask(name, func() error { return task(m.lifetime) }) })
	return nil
}

// Serve implements process.Manager.
func (m *Manager) Serve(q process.Queue, workers int, pass func(context.Context, any) error) error {
	q.(*queue).dropsTerminal = true
	m.whenLeading(func() {
		q.Work(workers, func(ctx context.Context, key any, _ int) error { return pass(ctx, key) })
	})
	return nil
}

func (m *Manager) whenLeading(start func()) {
	if m.leads {
		start()
	} else {
		m.onLead = append(m.onLead, start)
	}
}

// election is the action of a Lead step. Like a real takeover, it waits until the caches have caught up.
type election struct{ *Manager }

func (e election) possible() bool {
	isBehind := func(w *Watch) bool { return !w.isConnected() || w.stream.Pending() }
	return !e.leads && !e.Standby && !slices.ContainsFunc(e.cacheWatches, isBehind)
}

func (e election) run(Step) {
	e.leads = true
	for _, start := range e.onLead {
		start()
	}
	e.onLead = nil
}

func (election) name() string { return "election" }

func (election) describe() string { return "begin to lead" }
