package scaling

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/podspec"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const (
	copyWorkers = 32
	// copiesPerMember keeps a slow member from taking all the workers.
	copiesPerMember = 4
	copyTimeout     = 15 * time.Second
)

// pushCopies asks for a pass over those of a notice's copies that are guarded, or were until now.
func (r *reconciler) pushCopies(notice member.Notice) {
	if r.Dispatcher == nil {
		return
	}
	clusters := r.Dispatcher.Guarded(notice)
	if notice.Cluster == "" {
		clusters = append(clusters, r.board.members(notice.Ref)...)
	}
	for _, cluster := range clusters {
		r.copies.Push(notice.Priority, siteKey{cluster, notice.Ref})
	}
}

// reconcileCopy brings one member's copy as near to its share as the holds and gates allow. For a guarded copy that
// exists, nothing else writes the count.
func (r *reconciler) reconcileCopy(ctx context.Context, key siteKey) error {
	plan, reports := r.Dispatcher.Reports(key.Ref)
	report, targeted := reports[key.Cluster]
	connection := r.Dispatcher.Connection(key.Cluster)
	if targeted && (!report.Known || connection == nil) {
		return nil // what was prepared stays so, and a notice follows when the member is back
	}
	var template *unstructured.Unstructured
	kind, err := r.Store.Kind(ctx, key.Ref.GroupKind)
	if err == nil {
		template, err = r.Store.Get(ctx, key.Ref)
	}
	if err != nil && !errors.Is(err, model.ErrNotServed) {
		return err
	}
	held := report.Copy
	if template == nil || held == nil || held.Count == nil || plan.Targets[key.Cluster].LetsGo() || !plan.Targets[key.Cluster].Guarded && held.HeldBy == "" {
		r.forget(key)
		return nil
	}

	busy, _ := r.busy.LoadOrStore(key.Cluster, &atomic.Int32{})
	defer busy.(*atomic.Int32).Add(-1)
	if busy.(*atomic.Int32).Add(1) > copiesPerMember {
		r.copies.Wake(queue.News, 50*time.Millisecond, key)
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, copyTimeout)
	defer cancel()

	target := plan.Targets[key.Cluster]
	s := site{
		siteKey: key, Instance: held.Instance, settings: mirror.Read(template), window: target.Window.Asleep(), now: r.clock.Now(),
		pods: connection.Typed, peers: connection.Dynamic.Resource(kind.Resource).Namespace(key.Ref.Namespace),
	}
	if m := target.Manifest; m != nil && m.Overridden != nil {
		s.settings = *m.Overridden
	}
	wanted := target.Share
	if target.Own || target.Action == delivery.Freeze || target.Leaving() && !target.Guarded {
		wanted = held.Own(target.Share)
	}
	a, err := r.allow(ctx, s, wanted)
	if err == nil && target.Leaving() && a.count == 0 && *held.Count > 0 && s.settings.Group != "" {
		err = s.bequeath(ctx, r.Dispatcher.Hub())
	}
	about := model.About(kind.GVK, template)
	if err == nil && (a.count != *held.Count || a.marks != nil) {
		if err = r.inTurn(&s, a.count, func() error { return r.patchCopy(ctx, plan, template, s, a) }); lostRace(err) {
			return err
		} else if err == nil {
			ctrl.LoggerFrom(ctx).Info("Scaled a copy", "from", *held.Count, "to", a.count, "held", a.held)
			r.announceWrite(s, about, a)
		} else if a.count < *held.Count {
			r.board.refuse(key, err, s.now)
		}
	}
	if err = client.IgnoreNotFound(err); err != nil {
		a.waits, a.undecided = []model.Wait{cannotSet(err)}, false
	}
	if !a.again.IsZero() {
		r.copies.Wake(queue.News, a.again.Sub(r.clock.Now()), key)
	}
	before := r.board.get(key)
	if a.undecided {
		a.waits = before
	}
	r.announceWaits(key, about, before, a.waits)
	var messages []string
	for _, wait := range a.waits {
		messages = append(messages, wait.Message)
	}
	r.Dispatcher.Explain(key.Ref, key.Cluster, target.Share, strings.Join(messages, "; "))
	return err
}

func (r *reconciler) patchCopy(ctx context.Context, plan *delivery.Plan, template *unstructured.Unstructured, s site, a allowance) error {
	body, err := countPatch(plan, template, s, a)
	if err != nil {
		return err
	}
	return r.Dispatcher.Patch(ctx, plan, s.Cluster, body)
}

// countPatch is the merge patch that gives a copy its count. If replicas are only moving, it also keeps their claims,
// because the apply that does so may come later, or fail.
func countPatch(plan *delivery.Plan, template *unstructured.Unstructured, s site, a allowance) ([]byte, error) {
	patch := a.marks.Patch(s.ResourceVersion)
	if err := unstructured.SetNestedField(patch.Object, int64(a.count), plan.ReplicasPath...); err != nil {
		return nil, err
	}
	// An override may have set the policy of any StatefulSet. Another kind need not have the field.
	hasPolicy := plan.GVK == appsv1.SchemeGroupVersion.WithKind("StatefulSet") || podspec.DeletesClaims(template, podspec.WhenScaled)
	if hasPolicy && plan.Targets[s.Cluster].KeepsClaims() {
		if err := podspec.KeepClaimsWhenScaled(patch); err != nil {
			return nil, err
		}
	}
	return json.Marshal(patch.Object)
}
