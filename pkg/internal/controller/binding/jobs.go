package binding

import (
	"encoding/json"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/aggregate"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
)

// fitJob amends a decision by what a Job's copies allow.
func (p *pass) fitJob(in placement.Input, d placement.Decision) placement.Decision {
	if p.kind.GVK.GroupKind() != aggregate.JobKind || d.Failure != nil {
		return d
	}
	mode, _, _ := unstructured.NestedString(p.template.Object, "spec", "completionMode")
	if mode == string(batchv1.IndexedCompletion) && placement.Divided(&in.Placement) && len(d.Clusters) > 1 {
		d.Clusters, d.AffinityName = slices.Clone(in.Current), in.AffinityName
		d.Failure = &placement.Failure{
			Reason:  workv1alpha2.ReasonSchedulerError,
			Message: "an Indexed Job cannot be divided, because each member would count its indexes from 0; place it in one cluster",
		}
		return d
	}
	d = p.pinJob(in, d)
	p.passOn(d.Clusters)
	return d
}

// passOn gives the parallelism of finished parts to those that have none.
func (p *pass) passOn(parts []workv1alpha2.TargetCluster) {
	for i := range parts {
		if parts[i].Replicas > 0 || p.record.Completions[parts[i].Name] == 0 || p.partFinished(parts[i].Name) {
			continue
		}
		if done := slices.IndexFunc(parts, func(part workv1alpha2.TargetCluster) bool { return part.Replicas > 0 && p.partFinished(part.Name) }); done >= 0 {
			parts[done].Replicas--
			parts[i].Replicas++
		}
	}
}

// partFinished says whether the template is a Job whose copy in a cluster has ended.
func (p *pass) partFinished(cluster string) bool {
	if p.kind.GVK.GroupKind() != aggregate.JobKind {
		return false
	}
	p.follow()
	var status batchv1.JobStatus
	held := p.reports[cluster].Copy
	return held != nil && json.Unmarshal(held.Status, &status) == nil && aggregate.Ended(status)
}

// pinned says whether a decision would change the completions of a Job's copy that exists, which its member refuses.
func (p *pass) pinned(d placement.Decision) bool {
	if p.size.Completions == nil || p.record.Completions == nil || replicas.Sum(p.record.Completions) != *p.size.Completions {
		return false
	}
	for cluster, part := range placement.Apportion(*p.size.Completions, d.Clusters, p.template.GetUID()) {
		if has, exists := p.record.Completions[cluster]; exists && has != part {
			return true
		}
	}
	return false
}

// pinJob keeps such a Job in its clusters, and divides only its parallelism anew.
func (p *pass) pinJob(in placement.Input, d placement.Decision) placement.Decision {
	if d.Failure != nil || !p.pinned(d) {
		return d
	}
	const why = "a Job whose completions are divided stays in the clusters where it began"
	same := slices.EqualFunc(d.Clusters, in.Current, func(a, b workv1alpha2.TargetCluster) bool { return a.Name == b.Name })
	if d.Clusters = slices.Clone(in.Current); len(in.Evicting) > 0 {
		d.Failure = &placement.Failure{Reason: workv1alpha2.ReasonSchedulerError, Message: why}
	} else if !same {
		d.Remark = why
	}
	if placement.Total(d.Clusters) != int64(*in.Replicas) {
		for i := range d.Clusters {
			d.Clusters[i].Replicas = p.record.Completions[d.Clusters[i].Name]
		}
		parallelism := placement.Apportion(*in.Replicas, d.Clusters, in.UID)
		for i := range d.Clusters {
			d.Clusters[i].Replicas = parallelism[d.Clusters[i].Name]
		}
	}
	return d
}
