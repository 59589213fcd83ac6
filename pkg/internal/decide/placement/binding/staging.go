package binding

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/aggregate"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/podspec"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/revision"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/rollout"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// A workload is staged if its policy names a strategy. Package rollout then says which revision each cluster has.
//
//	staging.go        the steps that a staged workload's decision has beside the usual ones
//	capture.go        the revision that the hub's objects are now
//	revisions.go      rendering a cluster's manifest from its revision
//	stagedmembers.go  what package rollout asks of the members
//	arrivals.go       its questions about dependencies
//	stagedneeds.go    a dependency follows the revisions of its workloads
//	immutable.go      a copy of one that cannot be updated is made again
//	stagedrollout.go  the StagedRollout and the revisions' Secrets

// staging is what one decision knows of a staged workload. It is nil for any other.
type staging struct {
	// strategy is nil if it cannot be used. problem says why, or what else holds edits back.
	strategy *rolloutv1alpha1.StrategySpec
	problem  model.Wait
	// onHub is nil if the revision on the hub cannot be told.
	onHub *captured
	// barriers must come before an edit is taken up. cacheIsBehind is true if one of them has not been passed in time.
	barriers      []Barrier
	cacheIsBehind bool
	// outcome is set by advance.
	outcome rollout.Outcome
}

// stagingOf starts or ends the staging, as the policy asks. Without a policy that stays as it is.
func stagingOf(s *Snapshot, rule rule, d *draft, fx *effects) *staging {
	if d.record.Rollout == nil {
		d.record.Rollout = recoverProgress(s)
	}
	name := policy.StrategyOf(rule.policy)
	switch {
	case !rule.governs:
		d.record.Rollout = nil
	case rule.policy == nil:
	case name != "":
		d.annotate(rolloutv1alpha1.StrategyAnnotation, name)
		st := &staging{strategy: rule.references.Strategy}
		if missing := policy.MissingStrategy(rule.policy, rule.references); missing != "" {
			st.strategy, st.problem = nil, model.Waitf(rolloutv1alpha1.ReasonMissingReference, "%s: %s", policy.ClaimBy(rule.policy), missing)
		}
		return st
	case d.record.Rollout == nil:
	case !rule.inEffect():
		return &staging{problem: model.Waitf(rolloutv1alpha1.ReasonMissingReference, "%s names no strategy, and is not in effect yet", policy.ClaimBy(rule.policy))}
	case d.record.Rollout.Failure != nil:
		const advice = "the revision that has failed stays blocked until an edit or a retry, which then reaches every cluster at once"
		return &staging{problem: model.Waitf(rolloutv1alpha1.ReasonMissingReference, "%s names no strategy; %s", policy.ClaimBy(rule.policy), advice)}
	default:
		// The pods keep their hash, so that the end of the staging restarts none.
		d.record.ConfigHashes = d.record.Rollout.Revision(d.record.Rollout.Latest()).ConfigHashes
		d.record.Rollout = nil
		fx.emit(model.Normal("StagingEnded", policy.ClaimBy(rule.policy).String()+" names no strategy, so every cluster gets the template", s.about()))
	}
	if d.record.Rollout == nil {
		d.annotate(rolloutv1alpha1.StrategyAnnotation, "")
		d.record.Sources = nil
		return nil
	}
	return &staging{problem: model.Waitf(rolloutv1alpha1.ReasonMissingReference, "%s", rule.freeze.Message)}
}

// begin gives a workload that has just become staged its first Progress.
func (st *staging) begin(s *Snapshot, before version, d *draft, now time.Time) {
	first := st.onHub.summary
	first.ConfigHashes, d.record.ConfigHashes = d.record.ConfigHashes, rollout.ConfigHashes{}
	had := bindings.Present(before.Binding, before.record)
	for cluster, cause := range before.record.Causes {
		if cause == departure.NoCause {
			had.Insert(cluster)
		}
	}
	switch {
	case len(had) == 0:
		d.record.Rollout = rollout.FirstRelease(first, now)
	case s.Binding != nil && s.Binding.Spec.Suspension == nil && !hasPendingEdit(s):
		d.record.Rollout = rollout.AlreadyRunning(first, now)
	default:
		d.record.Rollout = rollout.OfUnknownCopies(first, sets.List(had), now)
	}
}

// hasPendingEdit is true if the template differs, in more than its count, from the one that the binding was written for.
func hasPendingEdit(s *Snapshot) bool {
	written := s.Binding.Annotations[bindings.ContentAnnotation]
	if _, edited := s.HashKey.Fingerprint(s.Template, written); !edited || s.Kind.ReplicasPath == nil {
		return edited
	}
	unscaled := s.Template.DeepCopy()
	return unstructured.SetNestedField(unscaled.Object, int64(s.Binding.Spec.Replicas), s.Kind.ReplicasPath...) != nil || render.ContentHash(unscaled) != written
}

// placeByStable has a workload placed by what its stable revision requests, so that a bad edit of those requests neither
// moves replicas nor stops a scale. Under a quota a candidate must fit before any cluster gets it. The workload also stays
// with its volumes for as long as the stable revision has claims.
func (st *staging) placeByStable(s *Snapshot, w *workload, d *draft, onHub string) {
	p := d.record.Rollout
	if p.Stable == "" || p.Stable == onHub {
		return
	}
	stable, err := s.revision(s.Ref, p.Stable)
	if err != nil {
		return
	}
	if !w.claims.Any() {
		w.claims = podspec.ClaimsOf(stable.Workload.Template)
		d.record.Claims = w.claims.Shared
	}
	isRolledBack := p.Failure != nil && p.Failure.RolledBack && p.Candidate == onHub
	if w.size.Replicas == nil || isUnderQuota(s, w) && !isRolledBack {
		return
	}
	if size, err := w.rules.Size(stable.Workload.Template); err == nil {
		w.size.Requirements, d.Spec.ReplicaRequirements = size.Requirements, size.Requirements
	}
}

// advance takes the rollout as far as it can go, for the clusters that the placement has chosen.
func (st *staging) advance(s *Snapshot, w *workload, before version, d *draft, o orders, now time.Time, fx *effects) {
	in := rollout.Input{
		Progress: d.record.Rollout, Strategy: st.strategy, Problem: st.problem, Frozen: o.freeze, Paused: isPaused(s.Template),
		CanRollBack: canRollBack(s), Members: newStagedMembers(s, w, d, st, o.shares, now, fx),
	}
	if st.onHub != nil {
		in.OnHub = st.onHub.summary
	}
	if object := ownStagedRollout(s); object != nil {
		in.Requests = object.Spec
	}
	s.Fleet.readLabels(rollout.LabelsRead(st.strategy))
	had := bindings.Holders(before.Binding, before.record)
	for _, name := range slices.Sorted(maps.Keys(o.shares)) {
		cluster := s.Fleet.Cluster(name)
		frozen := cmp.Or(notAllowed(w.allowed, cluster), suspension(d.Binding, name))
		c := rollout.Copy{Cluster: cluster, Share: o.shares[name], IsNew: !had.Has(name), Unavailable: frozen.Message, Frozen: !frozen.IsZero()}
		if !cluster.Ready() {
			c.Unavailable = "the cluster is not Ready"
		}
		in.Copies = append(in.Copies, c)
	}
	in.Leaving = sets.List(bindings.Holders(d.Binding, d.record).Difference(sets.KeySet(o.shares)))

	st.outcome = rollout.Decide(in, now)
	d.record.Rollout = st.outcome.Progress
	if st.onHub != nil && st.onHub.summary.Name == d.record.Rollout.Latest() {
		d.record.Sources = st.onHub.sources
	}
	fx.wakeAt(st.outcome.WakeAt)
	for _, event := range st.outcome.Events {
		event.About = append(event.About, s.about())
		fx.emit(event)
	}
}

func isPaused(template *unstructured.Unstructured) bool {
	paused, _, _ := unstructured.NestedBool(template.Object, "spec", "paused")
	return paused && template.GroupVersionKind().GroupKind().String() == "Deployment.apps"
}

// canRollBack is false for what has run or holds data. A definition's earlier schema could prune its objects' fields.
func canRollBack(s *Snapshot) bool {
	kind := s.Ref.GroupKind
	return kind != aggregate.JobKind && !departure.HoldsData(kind) && kind.String() != "CustomResourceDefinition.apiextensions.k8s.io"
}

// isTesting is true for a cluster whose troubles are the rollout's to answer, and no reason to move replicas.
func (d *draft) isTesting(cluster string) bool {
	return d.record.Rollout != nil && d.record.Rollout.IsTesting(cluster)
}

// tooLarge is the reason for a revision that cannot be stored.
func tooLarge() model.Wait {
	return model.Waitf(rolloutv1alpha1.ReasonRevisionTooLarge, "%v", revision.ErrTooLarge)
}
