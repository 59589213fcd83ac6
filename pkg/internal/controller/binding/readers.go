package binding

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/binding"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// readers has what each template's last decision read of the fleet, and so finds those that a change to a Cluster concerns.
// A start looks at every template, and so fills it again.
type readers struct {
	mu    sync.Mutex
	byRef map[model.Ref]*reader
	// byCluster has those that read only by name, and broad has the rest.
	byCluster map[string]sets.Set[*reader]
	broad     sets.Set[*reader]
	// running has, for each pass that is under way, the changes since it began. What it reads is not known until it ends.
	running map[model.Ref][]binding.ClusterChange
}

type reader struct {
	ref   model.Ref
	reads *binding.FleetReads
	// width is how many members its plan has.
	width int
}

func newReaders() *readers {
	return &readers{
		byRef: map[model.Ref]*reader{}, byCluster: map[string]sets.Set[*reader]{}, broad: sets.New[*reader](),
		running: map[model.Ref][]binding.ClusterChange{},
	}
}

// begin must come before a pass gets the fleet.
func (r *readers) begin(ref model.Ref) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running[ref] = nil
}

// end takes the reads of a pass's last decision, and says whether a change since the pass began concerns them. They are nil if
// it failed before it decided anything. They are kept only for a template that is active.
func (r *readers) end(ref model.Ref, reads *binding.FleetReads, width int, active bool) (missed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	changes := r.running[ref]
	delete(r.running, ref)
	if reads == nil {
		return false // it is retried
	}
	r.remove(ref)
	if active {
		r.add(&reader{ref, reads, width})
	}
	return slices.ContainsFunc(changes, reads.ConcernedBy)
}

// add needs the lock held.
func (r *readers) add(entry *reader) {
	r.byRef[entry.ref] = entry
	if !entry.reads.OnlyByName() {
		r.broad.Insert(entry)
		return
	}
	for _, cluster := range entry.reads.Names() {
		if r.byCluster[cluster] == nil {
			r.byCluster[cluster] = sets.New[*reader]()
		}
		r.byCluster[cluster].Insert(entry)
	}
}

// remove needs the lock held.
func (r *readers) remove(ref model.Ref) {
	entry := r.byRef[ref]
	if entry == nil {
		return
	}
	delete(r.byRef, ref)
	r.broad.Delete(entry)
	for _, cluster := range entry.reads.Names() {
		if r.byCluster[cluster].Delete(entry).Len() == 0 {
			delete(r.byCluster, cluster)
		}
	}
}

// concernedBy must see a change after the shared fleet has been invalidated for it. It returns those that are due a pass, in order.
func (r *readers) concernedBy(change binding.ClusterChange) (due []model.Ref) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for ref := range r.running {
		r.running[ref] = append(r.running[ref], change)
	}
	for _, entries := range []sets.Set[*reader]{r.byCluster[change.Name], r.broad} {
		for entry := range entries {
			if entry.reads.ConcernedBy(change) {
				due = append(due, entry.ref)
			}
		}
	}
	slices.SortFunc(due, model.Ref.Compare)
	return due
}

// mayHaveRead returns a test of whether a template's reads are as matches says. Those that are not known yet may be.
func (r *readers) mayHaveRead(matches func(*binding.FleetReads) bool) func(model.Ref) bool {
	return func(ref model.Ref) bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		_, isRunning := r.running[ref]
		entry := r.byRef[ref]
		return isRunning || entry == nil || matches(entry.reads)
	}
}

// width is how many members a template's plan had after its last pass.
func (r *readers) width(ref model.Ref) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if entry := r.byRef[ref]; entry != nil {
		return entry.width
	}
	return 0
}
