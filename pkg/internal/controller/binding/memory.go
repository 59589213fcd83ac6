package binding

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/binding"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// memory is what this process has seen happen to templates and policies. binding.Memory says why losing it is harmless.
type memory struct {
	mu sync.Mutex
	// active are the templates whose fate depends on the clusters. A start looks at every template, and so fills it again.
	active sets.Set[model.Ref]
	// deleted and neverBound have the UIDs of the templates that binding.Memory says these things of.
	deleted, neverBound map[model.Ref]types.UID
	// confirmed has the last barrier that was passed about each Namespace, by its name.
	confirmed map[string]binding.Barrier
	// unconfirmed are the templates that were created in a limited namespace since that barrier began. It may have missed a
	// Cluster's new label, which they must not. Each has the number of its creation.
	unconfirmed map[model.Ref]uint64
	creations   uint64
	// edits are by the policy's UID.
	edits map[types.UID]edit
}

// edit is the earliest version at which a policy was seen to have a generation.
type edit struct {
	generation int64
	version    string
}

func newMemory() *memory {
	return &memory{
		active: sets.New[model.Ref](), deleted: map[model.Ref]types.UID{}, neverBound: map[model.Ref]types.UID{},
		confirmed: map[string]binding.Barrier{}, unconfirmed: map[model.Ref]uint64{}, edits: map[types.UID]edit{},
	}
}

func (m *memory) activate(ref model.Ref) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.active.Insert(ref)
}

func (m *memory) deactivate(ref model.Ref) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.active.Delete(ref)
}

func (m *memory) isActive(ref model.Ref) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.active.Has(ref)
}

// activeWhere returns some of the active templates, in order.
func (m *memory) activeWhere(concerned func(model.Ref) bool) []model.Ref {
	var refs []model.Ref
	m.mu.Lock()
	for ref := range m.active {
		if concerned(ref) {
			refs = append(refs, ref)
		}
	}
	m.mu.Unlock()
	slices.SortFunc(refs, model.Ref.Compare)
	return refs
}

// noteTemplate keeps the creations and deletions that the hub has reported. The end of a watch is no deletion.
func (m *memory) noteTemplate(change templates.Change) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case change.New == nil && !change.Unwatched:
		m.deleted[change.Ref] = change.Old.GetUID()
	case change.New != nil && m.deleted[change.Ref] == change.New.GetUID():
		delete(m.deleted, change.Ref) // a list had left it out
	}
	switch {
	case change.New == nil:
		delete(m.unconfirmed, change.Ref)
	case (change.Old == nil || change.Old.GetUID() != change.New.GetUID()) && m.confirmed[change.Ref.Namespace].Clusters:
		m.creations++
		m.unconfirmed[change.Ref] = m.creations
	}
}

// lastCreation is for confirmNamespace, and must be read before the barrier.
func (m *memory) lastCreation() uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.creations
}

// confirmNamespace lets all the templates that were created before a barrier share it.
func (m *memory) confirmNamespace(passed binding.Barrier, lastCreation uint64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.confirmed[passed.Template.Name] = passed
	maps.DeleteFunc(m.unconfirmed, func(ref model.Ref, creation uint64) bool {
		return ref.Namespace == passed.Template.Name && creation <= lastCreation
	})
}

func (m *memory) forgetNamespace(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.confirmed, name)
}

func (m *memory) noteNeverBound(ref model.Ref, template types.UID) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.neverBound[ref] = template
}

func (m *memory) noteBound(ref model.Ref) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.neverBound, ref)
}

// recall returns what is known of a template, which may be nil, and drops what no longer applies to it.
func (m *memory) recall(ref model.Ref, template *unstructured.Unstructured, bound bool) binding.Memory {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !bound {
		delete(m.deleted, ref)
	}
	if bound || template == nil || m.neverBound[ref] != template.GetUID() {
		delete(m.neverBound, ref)
	}
	namespace := cmp.Or(ref.Namespace, ref.Name) // a Namespace goes by its own name
	known := binding.Memory{NeverBound: m.neverBound[ref] != "", SeenDeleted: m.deleted[ref]}
	if m.unconfirmed[ref] == 0 {
		known.ConfirmedAllowed = m.confirmed[namespace]
	}
	return known
}

func (m *memory) notePolicy(change queue.Change[client.Object]) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if change.New == nil {
		delete(m.edits, change.Old.GetUID())
	} else if change.Edited() {
		m.edits[change.New.GetUID()] = edit{change.New.GetGeneration(), policy.EditedAt(change.New)}
	}
}

// editedAt is binding.Lookup's EditedAt. After a start it comes from the policy's annotation.
func (m *memory) editedAt(p *policy.Policy) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if seen, found := m.edits[p.UID]; found && seen.generation == p.Generation {
		return seen.version
	}
	return policy.EditedAt(p)
}
