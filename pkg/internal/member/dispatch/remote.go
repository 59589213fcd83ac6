package dispatch

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	workv1alpha1 "github.com/tideway-io/tideway/apis/work/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/kube/watch"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// unclaimedFor is how long after a start a Work may wait for its plan.
const unclaimedFor = 5 * time.Minute

// remote is the hub's side of a pull member: it writes a Work for each order, and reads the agent's reports from them.
type remote struct {
	*session
	client dynamic.ResourceInterface
	works  *watch.Cache[storedWork]
	began  time.Time
	heard  atomic.Bool
	// patched has the answers to our patches, until the agent has reported as much. It is under the session's lock.
	patched map[model.Ref]*delivery.Copy
}

// storedWork is the little that the hub keeps of a Work. It is immutable.
type storedWork struct {
	ref    model.Ref
	ours   bool
	uid    types.UID
	order  workv1alpha1.Order
	digest [sha256.Size]byte
	report workv1alpha1.Report
	// current is true if the report is about this order.
	current  bool
	copy     *delivery.Copy
	resource schema.GroupVersionResource
}

func (w *storedWork) hasCopy() bool { return w != nil && w.copy != nil && w.resource.Resource != "" }

// UseAgent is Use for a pull member, whose connection leads through its agent. Works are kept current while the agent
// is not heard, so that it never comes back to an order that has been withdrawn.
func (d *Dispatcher) UseAgent(cluster string, connection *member.Connection, hub dynamic.Interface, heard bool) {
	d.use(cluster, connection, hub.Resource(WorkResource).Namespace(clusterv1alpha1.ExecutionNamespacePrefix+cluster))
	if s := d.session(cluster); s != nil && s.remote != nil && s.remote.heard.Swap(heard) != heard {
		s.remote.revisit()
	}
}

func (s *session) watchWorks(works dynamic.ResourceInterface) {
	r := &remote{session: s, client: works, began: time.Now(), patched: map[model.Ref]*delivery.Copy{}}
	r.works = watch.New(watch.Options[storedWork]{Name: s.cluster + " works", Client: works, Convert: r.convert, OnChange: r.onWork, OnState: r.revisit})
	s.remote = r
	r.works.Start(s.ctx, s.runtime)
}

func (r *remote) convert(object *unstructured.Unstructured) *storedWork {
	work := decodeWork(object)
	w := &storedWork{
		uid: work.UID, order: work.Spec.Order, digest: digestOf(work.Spec),
		report: work.Status.Report, current: work.Status.Report.ObservedGeneration == work.Generation, copy: reportedCopy(work.Status, r.hub),
	}
	w.ref, w.ours = refOf(work.Name, w.order)
	if statuses := work.Status.ManifestStatuses; len(statuses) > 0 {
		w.resource = schema.FromAPIVersionAndKind(w.order.APIVersion, "").GroupVersion().WithResource(statuses[0].Identifier.Resource)
	}
	return w
}

func (r *remote) stored(ref model.Ref) *storedWork {
	return r.works.Get(cache.NewObjectName(clusterv1alpha1.ExecutionNamespacePrefix+r.cluster, workName(ref)))
}

func (r *remote) onWork(change watch.Change[storedWork]) {
	w := change.New
	if w == nil || !w.ours {
		w = change.Old
	}
	if w == nil || !w.ours {
		return
	}
	priority := queue.PriorityOf(change.Initial)
	_, target, ordered := r.order(w.ref, r.cluster)
	if !ordered || target.Leaving() || change.Old == nil || change.New == nil || change.Old.digest != change.New.digest {
		r.queue.Push(priority, w.ref)
	}
	if ordered {
		r.notify(member.Notice{Ref: w.ref, Priority: priority, Cluster: r.cluster})
	} else if w.ref.GroupKind == namespaceKind.GVK.GroupKind() && change.New != nil && change.New.copy != nil {
		r.notify(member.Notice{Ref: w.ref, Priority: queue.Recheck, Stray: true})
	}
}

// revisit is for when all reports may have changed.
func (r *remote) revisit() {
	r.mu.RLock()
	refs := r.targeting(r.cluster)
	r.mu.RUnlock()
	r.queue.Push(queue.Recheck, refs...)
	for _, ref := range refs {
		r.notify(member.Notice{Ref: ref, Priority: queue.Recheck})
	}
}

func (r *remote) deliver(ctx context.Context, plan *delivery.Plan, target delivery.Target, v *visit) (err error) {
	if synced, err := r.works.State(); !synced {
		return err // the watch visits everything when it has synced
	}
	doubt := r.raiseDoubt(plan.Ref, target)
	if doubt.concerns(target) {
		err = r.rereadWork(ctx, plan.Ref)
	}
	if err == nil {
		err = r.write(ctx, plan, target, v)
	}
	if err == nil && doubt.serial == 0 {
		err = r.rereadCopy(ctx, plan.Ref)
	}
	if err == nil {
		r.clearDoubt(plan.Ref, doubt)
	}
	return err
}

// write stores an order's Work if that differs, and otherwise sees whether the agent has confirmed a removal.
func (r *remote) write(ctx context.Context, plan *delivery.Plan, target delivery.Target, v *visit) error {
	work, w := &workv1alpha1.Work{Spec: specOf(plan, target)}, r.stored(plan.Ref)
	if w != nil && w.digest == digestOf(work.Spec) {
		v.removed = target.Leaving() && w.current && w.report.Removed && r.heard.Load()
		return nil
	}
	v.removed, work.Name = false, workName(plan.Ref)
	object, err := encodeWork(work)
	if err != nil {
		return err
	}
	if w == nil {
		object, err = r.client.Create(ctx, object, metav1.CreateOptions{FieldManager: model.FieldManager})
	} else {
		// Not an update, which would race with the agent's reports.
		var patch []byte
		if patch, err = json.Marshal([]map[string]any{{"op": "replace", "path": "/spec", "value": object.Object["spec"]}}); err == nil {
			object, err = r.client.Patch(ctx, work.Name, types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: model.FieldManager})
		}
	}
	if err != nil {
		return fmt.Errorf("writing the Work: %w", err)
	}
	r.works.Observe(object)
	return nil
}

// withdraw deletes the Work of a template that has no order, which leaves the copy as it is.
func (r *remote) withdraw(ref model.Ref, hadOrder bool) error {
	w := r.stored(ref)
	if w == nil {
		return nil
	}
	if wait := unclaimedFor - time.Since(r.began); wait > 0 && !hadOrder {
		r.queue.Wake(queue.Recheck, wait, ref)
		return nil
	}
	ctx, cancel := context.WithTimeout(r.ctx, visitTimeout)
	defer cancel()
	return client.IgnoreNotFound(r.client.Delete(ctx, workName(ref), metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(w.uid))}))
}

// fill adds what the agent has reported.
func (r *remote) fill(report *delivery.Report, plan *delivery.Plan, target delivery.Target) {
	w := r.stored(plan.Ref)
	if w == nil {
		return
	}
	_, err := r.works.State()
	report.Known, report.Fresh = w.report.Known, w.report.Known && w.report.Fresh && err == nil
	if report.Known {
		report.Copy = r.latest(plan.Ref, w)
	}
	if !w.current || w.order != orderOf(plan, target) {
		report.Unconfirmed = true
	} else if len(report.Waits) == 0 {
		report.Waits = failed(w.report.Failure)
	}
}

func (r *remote) copyOf(ref model.Ref) *delivery.Copy { return r.latest(ref, r.stored(ref)) }

// latest is the reported copy, or the answer to a patch if that is newer.
func (r *remote) latest(ref model.Ref, w *storedWork) (held *delivery.Copy) {
	if w != nil {
		held = w.copy
	}
	r.own.Lock()
	defer r.own.Unlock()
	if patched := r.patched[ref]; patched.Follows(held) {
		return patched
	}
	delete(r.patched, ref)
	return held
}

func (r *remote) patch(ctx context.Context, ref model.Ref, mergePatch []byte) error {
	w := r.stored(ref)
	if !w.hasCopy() {
		return errors.New("the agent has reported no copy")
	}
	written, err := r.connection.Dynamic.Resource(w.resource).Namespace(ref.Namespace).
		Patch(ctx, ref.Name, types.MergePatchType, mergePatch, metav1.PatchOptions{FieldManager: model.FieldManager})
	if err != nil {
		return err
	}
	r.remember(w, written)
	r.notify(member.Notice{Ref: ref, Cluster: r.cluster})
	return nil
}

// remember keeps a copy that came in an answer, unless a later one has.
func (r *remote) remember(w *storedWork, object *unstructured.Unstructured) {
	answered := delivery.CopyOf(object, pathOf(w.order))
	answered.Whole = w.copy.Whole
	r.own.Lock()
	defer r.own.Unlock()
	if !r.patched[w.ref].Follows(answered) {
		r.patched[w.ref] = answered
	}
}
