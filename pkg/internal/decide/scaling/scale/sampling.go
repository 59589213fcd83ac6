package scale

import (
	"fmt"
	"maps"
	"slices"
	"time"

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
func (s Snapshot) sample(t target, basis Basis, e autoscale.Evaluation) autoscaling {
	switch {
	case s.Samples.Running:
		return autoscaling{}
	case s.Samples.AwaitsOthers:
		return autoscaling{lookAgain: e.Now.Add(settlePoll)}
	case s.Samples.Due.After(e.Now):
		return autoscaling{lookAgain: s.Samples.Due}
	}

	found := s.sampleSources(t, e.Count, e.Now)
	since := s.Samples.UnsettledSince
	if found.unsettled && (since.IsZero() || e.Now.Sub(since) < settlePatience) {
		return autoscaling{sampling: Sampling{Action: Settle}, lookAgain: e.Now.Add(settlePoll)}
	}
	if found.problem != nil {
		e.Problem = found.problem
		return autoscaling{evaluation: &e, sampling: Sampling{Action: Skip}, lookAgain: e.Now.Add(min(s.Autoscaling.Period, problemPoll))}
	}
	object, measured := &s.Autoscalers[0], s.measured()
	return autoscaling{sampling: Sampling{Action: Start, Round: &Round{
		Autoscaler: object.Name, Basis: basis, Resource: measured.Kind.Resource, Name: measured.Ref.Name,
		Metrics: autoscale.Metrics(object.Spec), Sources: found.sources,
	}}}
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
