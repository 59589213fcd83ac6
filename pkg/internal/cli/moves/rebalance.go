package moves

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1alpha1 "github.com/tideway-io/tideway/apis/apps/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/explain/preview"
)

const (
	// mostInRebalancer keeps a WorkloadRebalancer, with its status, well below the size of an object.
	mostInRebalancer = 500
	// rebalancerTTL, in seconds, removes those of a command that was interrupted.
	rebalancerTTL int32 = 600
)

// Run has the workloads placed from scratch, by WorkloadRebalancers, and waits until each has moved or is known not to.
func (s Selection) Run(ctx context.Context, h *Hub) (*Report, error) {
	chosen, skipped, err := s.find(ctx, h)
	if err != nil {
		return nil, err
	}
	asked := map[types.NamespacedName]time.Time{}
	p := newProgress(h, func(b *bindings.Binding) verdict {
		if since, isAsked := asked[keyOf(b)]; isAsked {
			return judgeRebalance(b, since)
		}
		return verdict{}
	})
	report := func() *Report {
		r := p.report()
		r.Skipped, r.Notes = skipped, notesOnData(chosen)
		r.sort()
		return r
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	feed, err := h.Watch(ctx, "")
	if err != nil {
		return nil, err
	}
	present, err := feed.Next(ctx)
	if err != nil {
		return nil, fmt.Errorf("nothing was changed: %w", err)
	}

	var rebalancers []*appsv1alpha1.WorkloadRebalancer
	for batch := range slices.Chunk(chosen, mostInRebalancer) {
		rebalancer := rebalancerOf(batch)
		if err := h.client.Create(ctx, rebalancer); err != nil {
			return nil, fmt.Errorf("creating a WorkloadRebalancer, after asking for %d of %d: %w", len(asked), len(chosen), err)
		}
		rebalancers = append(rebalancers, rebalancer)
		for _, b := range batch {
			asked[keyOf(b)] = rebalancer.CreationTimestamp.Time
		}
	}
	for _, change := range present {
		if b := change.Binding; b != nil && !asked[keyOf(b)].IsZero() && p.items[keyOf(b)] == nil {
			p.expect(b)
		}
	}
	if err := p.follow(ctx, feed, present); err != nil {
		return report(), err
	}
	// Each binding has its request by now. One that is blocked would keep its rebalancer from ever finishing.
	for _, rebalancer := range rebalancers {
		if err := h.client.Delete(ctx, rebalancer); client.IgnoreNotFound(err) != nil {
			return report(), fmt.Errorf("deleting the WorkloadRebalancer %s: %w", rebalancer.Name, err)
		}
	}
	return report(), nil
}

// follow takes in some changes, and then those of the feed, until nothing is on its way.
func (p *progress) follow(ctx context.Context, feed Feed, changes []Change) (err error) {
	for {
		for _, change := range changes {
			p.see(change)
		}
		if p.open == 0 {
			return nil
		}
		if changes, err = feed.Next(ctx); err != nil {
			return p.stopped(err)
		}
	}
}

func rebalancerOf(batch []*bindings.Binding) *appsv1alpha1.WorkloadRebalancer {
	rebalancer := &appsv1alpha1.WorkloadRebalancer{ObjectMeta: metav1.ObjectMeta{GenerateName: "tidectl-"}}
	rebalancer.Spec.TTLSecondsAfterFinished = new(rebalancerTTL)
	for _, b := range batch {
		template := b.Spec.Resource
		rebalancer.Spec.Workloads = append(rebalancer.Spec.Workloads, appsv1alpha1.ObjectReference{
			APIVersion: template.APIVersion, Kind: template.Kind, Namespace: b.Namespace, Name: template.Name,
		})
	}
	return rebalancer
}

// notesOnData names the workloads with volume claims.
func notesOnData(chosen []*bindings.Binding) (notes []string) {
	for _, b := range chosen {
		if record, err := bindings.ReadRecord(b); err == nil && len(record.Assigned.Shares) > 0 {
			notes = append(notes, workloadOf(b).title()+" has volume claims; a replica that moves leaves its data behind")
		}
	}
	return notes
}

// Preview is Run's result, by the hub's own decisions. It writes nothing.
func (s Selection) Preview(ctx context.Context, h *Hub) (*Report, error) {
	chosen, skipped, err := s.find(ctx, h)
	if err != nil {
		return nil, err
	}
	request := preview.MoveRequest{Rebalance: true}
	for _, b := range chosen {
		request.Templates = append(request.Templates, bindings.Ref(b))
	}
	moves, notes, err := preview.Moves(ctx, h.config, request)
	if err != nil {
		return nil, err
	}
	r := NewReport()
	r.Skipped, r.Notes = skipped, append(notesOnData(chosen), notes...)
	for _, move := range moves {
		var v verdict
		if !move.Problem.IsZero() {
			v = blockedBy(move.Problem.Reason, move.Problem.Message)
		}
		r.addPreview(move, v)
	}
	r.sort()
	return r, nil
}
