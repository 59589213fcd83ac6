package scale

import (
	"fmt"
	"maps"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/autoscale"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

const (
	// settlePatience is how long an evaluation waits for this process to catch up, as after a start, before it reports
	// what is missing. Reporting at once would start the stabilisation window again.
	settlePatience = 10 * time.Second
	settlePoll     = 200 * time.Millisecond
	// problemPoll is how soon a target whose pods cannot be read is looked at again, at the latest.
	problemPoll = 2 * time.Second
)

// sample is for an autoscaler that has no samples to use. It starts a round when one is due, or says why it cannot.
func (s Snapshot) sample(t target, basis Basis, e autoscale.Evaluation) (autoscaling, Request) {
	switch {
	case s.Samples.Running:
		return autoscaling{}, nil
	case s.Samples.AwaitsOthers:
		return autoscaling{lookAgain: e.Now.Add(settlePoll)}, nil
	case s.Samples.Due.After(e.Now):
		return autoscaling{lookAgain: s.Samples.Due}, nil
	}

	found := s.sampleSources(t, e.Count, e.Now)
	since := s.Samples.UnsettledSince
	maySettle := since.IsZero() || e.Now.Sub(since) < settlePatience
	settle := autoscaling{sampling: Sampling{Action: Settle}, lookAgain: e.Now.Add(settlePoll)}
	if found.unsettled && maySettle {
		return settle, nil
	}
	skip := func(problem *autoscale.Problem) (autoscaling, Request) {
		e.Problem = problem
		return autoscaling{evaluation: &e, sampling: Sampling{Action: Skip}, lookAgain: e.Now.Add(min(s.Autoscaling.Period, problemPoll))}, nil
	}
	if found.problem != nil {
		return skip(found.problem)
	}

	object, measured := &s.Autoscalers[0], s.measured()
	round := &Round{
		Autoscaler: object.Name, Basis: basis, Resource: measured.Kind.Resource, Name: measured.Ref.Name,
		Metrics: autoscale.Metrics(object.Spec), Shared: s.sharedMetrics(), Sources: found.sources,
	}
	if e.Count == 0 {
		round.withoutPods(s.Samples.Sharers)
	}
	if s.needsUnplaced(round) {
		switch {
		case s.Eligible == nil:
			return autoscaling{}, ReadEligible{Workload: measured}
		case s.Eligible.Failure != nil:
			return skip(autoscale.Unable(failedGetBinding, "it is not known where the workload could run: "+s.Eligible.Failure.Error()))
		case s.Eligible.AwaitsConnection && maySettle:
			return settle, nil
		}
		round.addUnplaced(s.Eligible.Clusters)
	}
	return autoscaling{sampling: Sampling{Action: Start, Round: round}}, nil
}

// hasMetric says whether the round has a metric that needs no pods, and is shared or is not.
func (r *Round) hasMetric(shared bool) bool {
	return slices.ContainsFunc(r.Metrics, func(spec autoscalingv2.MetricSpec) bool {
		metric := autoscale.MetricOf(spec)
		return !metric.PerPod() && slices.Contains(r.Shared, metric.Name) == shared
	})
}

// withoutPods makes it a round for a workload at zero. If some of its clusters are known to have the shared metrics, no others are
// asked for those.
func (r *Round) withoutPods(sharers []string) {
	isSharer := func(source SampleSource) bool {
		return source.Site.Problem == "" && slices.Contains(sharers, source.Site.Cluster)
	}
	r.SharersOnly = r.hasMetric(true) && slices.ContainsFunc(r.Sources, isSharer)
	for i, source := range r.Sources {
		r.Sources[i].NoPods, r.Sources[i].NoShared = true, r.SharersOnly && !isSharer(source)
	}
	if !r.hasMetric(false) {
		r.Sources = slices.DeleteFunc(r.Sources, func(source SampleSource) bool { return source.NoShared })
	}
}

// needsUnplaced is true if work could wait unseen in a cluster without a share. A Divided workload leaves clusters as it shrinks, so
// one that may stop, or has, must look there too.
func (s Snapshot) needsUnplaced(r *Round) bool {
	least, _ := autoscale.Bounds(s.Autoscalers[0].Spec)
	switch {
	case s.Standalone || !s.measured().Members.Plan.Origin.Divided:
		return false
	case r.Basis.Count == 0:
		return r.hasMetric(false) || !r.SharersOnly
	}
	return least == 0 && r.hasMetric(false)
}

// addUnplaced adds those of some clusters that the round lacks.
func (r *Round) addUnplaced(clusters []string) {
	placed := sets.New[string]()
	for _, source := range r.Sources {
		placed.Insert(source.Member)
	}
	for _, name := range clusters {
		if !placed.Has(name) {
			site := autoscale.Site{Cluster: name, Unplaced: true}
			r.Sources = append(r.Sources, SampleSource{Member: name, Site: site, NoPods: true, NoShared: r.SharersOnly || r.Basis.Count > 0})
		}
	}
}

// copies is how many clusters each run the whole count.
func (s Snapshot) copies() (copies int) {
	plan := s.measured().Members.Plan
	if plan == nil || plan.Origin.Divided {
		return 1
	}
	for _, target := range plan.Targets {
		if !target.Leaving() && !target.Evicted {
			copies++
		}
	}
	return copies
}

// measured is the workload whose pods are sampled.
func (s Snapshot) measured() Workload {
	if s.Mirror != nil {
		return *s.Mirror
	}
	return s.Target
}

// runningCount is the count that the metrics are about. On a hub, it stays above the template's while pods drain.
func (s Snapshot) runningCount(t target) int32 {
	count, members := t.live[replicas.Count], s.measured().Members
	if count <= 0 || members.Plan == nil {
		return count
	}
	for cluster, target := range members.Plan.Targets {
		if target.Guarded && members.Reports[cluster].State == delivery.Waiting {
			return max(count, members.Plan.InForce(members.Reports))
		}
	}
	return count
}

// sampleSources are the clusters to sample, or why there are none.
type sampleSources struct {
	sources []SampleSource
	problem *autoscale.Problem
	// unsettled is true if what is missing should arrive in a moment.
	unsettled bool
}

// sampleSources are the clusters of the workload's placement, and no others: pods elsewhere may match its selector and not
// be its own.
func (s Snapshot) sampleSources(t target, running int32, now time.Time) sampleSources {
	if s.Standalone {
		return sampleSources{sources: []SampleSource{{Site: autoscale.Site{Cluster: "this cluster", Share: running}}}}
	}
	measured := s.measured()
	template, plan := measured.Object, measured.Members.Plan
	unbound := func(unsettled bool, format string, args ...any) sampleSources {
		return sampleSources{problem: autoscale.Unable(failedGetBinding, fmt.Sprintf(format, args...)), unsettled: unsettled}
	}
	switch {
	case measured.Ref.GroupKind == targets.ReplicaTemplate:
		return unbound(true, "no workload mirrors %s, so there are no pods to measure", s.Target.Ref)
	case plan == nil:
		isNew := now.Sub(template.GetCreationTimestamp().Time) < settlePatience
		expected := isNew || measured.Members.HasBinding || policy.ClaimOn(template) != (policy.Claim{})
		return unbound(expected, "%s is not propagated; select it with a PropagationPolicy", measured.Ref)
	case plan.Origin.Template != template.GetUID() || plan.Origin.Generation != template.GetGeneration():
		return unbound(true, "the binding is behind the workload; see the workload's Events")
	case !plan.Frozen().IsZero():
		return unbound(false, "no member would get a new count: %s", plan.Frozen())
	case !plan.Origin.Placed:
		return sampleSources{problem: autoscale.Unable("FailedGetTargetClusters", "the workload's count is not placed; see its binding's Scheduled condition")}
	}

	var found sampleSources
	draining := running > t.live[replicas.Count]
	for _, name := range slices.Sorted(maps.Keys(plan.Targets)) {
		target, report := plan.Targets[name], measured.Members.Reports[name]
		site := autoscale.Site{Cluster: name, Share: target.Share}
		if draining && report.State == delivery.Waiting {
			site.Share = report.Copy.Own(target.Share)
		} else if target.Leaving() || target.Evicted {
			continue
		}
		if measured.Members.Disconnected.Has(name) {
			site.Problem = "the cluster is not Ready"
			found.unsettled = found.unsettled || measured.Members.Expected.Has(name)
		}
		found.sources = append(found.sources, SampleSource{Member: name, Site: site})
	}
	return found
}
