package dispatch

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// note explains why a copy is not at a share.
type note struct {
	share int32
	waits model.Waits
}

// offCount is true if the writer of replicas has yet to bring a copy to its count.
func offCount(t delivery.Target, held *delivery.Copy) bool {
	return held.HeldBy != "" || t.Guarded && !t.Own && t.Action != delivery.Freeze && ptr.Deref(held.Count, t.Share) != t.Share
}

// Guarded names those of a notice's clusters in which the writer of replicas has a say: the target is guarded, or the
// copy is still held.
func (d *Dispatcher) Guarded(notice member.Notice) (clusters []string) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	plan := d.plans[notice.Ref]
	if plan == nil || plan.ReplicasPath == nil {
		return nil
	}
	concerned := []string{notice.Cluster}
	if notice.Cluster == "" {
		concerned = slices.Collect(maps.Keys(plan.Targets))
	}
	for _, cluster := range concerned {
		if target, targeted := plan.Targets[cluster]; targeted && d.sessions[cluster].connected() {
			if held := d.sessions[cluster].observe(plan, target).Copy; target.Guarded || held != nil && held.HeldBy != "" {
				clusters = append(clusters, cluster)
			}
		}
	}
	slices.Sort(clusters)
	return clusters
}

// Explain sets what a report says while a copy is kept from a share, or with no text, that nothing keeps it.
func (d *Dispatcher) Explain(ref model.Ref, cluster string, share int32, text string) {
	var waits model.Waits
	if text != "" {
		waits = model.Waits{{Reason: "Waiting", Message: text}}
	}
	d.explain(ref, cluster, share, waits)
}

func (d *Dispatcher) explain(ref model.Ref, cluster string, share int32, waits model.Waits) {
	s := d.session(cluster)
	if s == nil {
		return
	}
	s.own.Lock()
	before := s.notes[ref]
	if s.notes[ref] = (note{share, waits}); len(waits) == 0 {
		delete(s.notes, ref)
	}
	changed := !reflect.DeepEqual(before, s.notes[ref])
	s.own.Unlock()
	if changed {
		d.notify(member.Notice{Ref: ref, Cluster: cluster})
	}
}

// Patch sends a JSON merge patch to a copy. Later reports reflect it.
func (d *Dispatcher) Patch(ctx context.Context, plan *delivery.Plan, cluster string, mergePatch []byte) (err error) {
	s := d.session(cluster)
	if !s.connected() {
		return errors.New("the cluster is not Ready")
	}
	done := s.beginPatch(plan.Ref, plan.Targets[cluster].Share)
	defer func() { done(err) }()
	if s.remote != nil {
		return s.remote.patch(ctx, plan.Ref, mergePatch)
	}
	k, err := s.kind(ctx, plan)
	if err != nil {
		return err
	}
	written, err := k.patch(ctx, plan.Ref, types.MergePatchType, mergePatch, metav1.PatchOptions{FieldManager: model.FieldManager})
	if err == nil {
		k.copies.Observe(written)
	}
	return err
}
