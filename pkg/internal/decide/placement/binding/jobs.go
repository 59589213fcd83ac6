package binding

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/aggregate"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
)

// fitJob amends a decision by what a Job's copies allow.
func fitJob(s *Snapshot, w *workload, r *bindings.Record, in placement.Input, d placement.Decision) placement.Decision {
	if s.Ref.GroupKind != aggregate.JobKind || d.Failure != nil {
		return d
	}
	parts := r.Completions
	mode, _, _ := unstructured.NestedString(s.Template.Object, "spec", "completionMode")
	if mode == string(batchv1.IndexedCompletion) && placement.Divided(&in.Placement) && len(d.Clusters) > 1 {
		d.Clusters, d.AffinityName = slices.Clone(in.Current), in.AffinityName
		d.Failure = &placement.Failure{
			Reason:  workv1alpha2.ReasonSchedulerError,
			Message: "an Indexed Job cannot be divided, because each member would count its indexes from 0; place it in one cluster",
		}
		return d
	}
	// A new parallelism is no reason to start a part over elsewhere.
	restartsPart := !d.Rearranged && len(in.Evicting) == 0 && len(without(in.Current, namesOf(d.Clusters))) > 0
	if changesParts(w, parts, in, d) || len(r.PartsDone) > 0 || parts != nil && restartsPart {
		d = pinJob(parts, in, d)
	}
	d.Clusters = passOnParallelism(d.Clusters, parts, func(cluster string) bool { return hasRun(s, cluster) })
	return d
}

// passOnParallelism gives the parallelism of finished parts to those that have none.
func passOnParallelism(clusters []workv1alpha2.TargetCluster, parts map[string]int32, finished func(cluster string) bool) []workv1alpha2.TargetCluster {
	clusters = slices.Clone(clusters)
	giver := 0 // those before it have nothing to give
	for i, target := range clusters {
		if target.Replicas > 0 || parts[target.Name] == 0 || finished(target.Name) {
			continue
		}
		for giver < len(clusters) && (clusters[giver].Replicas == 0 || !finished(clusters[giver].Name)) {
			giver++
		}
		if giver < len(clusters) {
			clusters[giver].Replicas--
			clusters[i].Replicas++
		}
	}
	return clusters
}

// partsDone returns the clusters that have finished their parts of a Job, and have left the fleet. It must see spec.clusters
// before those are dropped from it.
func partsDone(s *Snapshot, d *draft) []string {
	done := d.record.PartsDone
	for _, target := range d.Spec.Clusters {
		if d.record.Completions[target.Name] > 0 && s.Fleet.isNoMember(target.Name) && hasRun(s, target.Name) {
			done = append(done, target.Name)
		}
	}
	return done
}

// partsElsewhere adds up the completions of the clusters that a Job no longer has.
func partsElsewhere(d *draft) (parts aggregate.PartsElsewhere) {
	placed, done := bindings.PlacedIn(d.Binding, d.record), sets.New(d.record.PartsDone...)
	for cluster, completions := range d.record.Completions {
		switch {
		case done.Has(cluster):
			parts.Done += completions
		case !placed.Has(cluster):
			parts.Lost += completions
		}
	}
	return parts
}

// changesParts says whether a decision would change the completions of a Job's copy that exists, which its member refuses.
func changesParts(w *workload, parts map[string]int32, in placement.Input, d placement.Decision) bool {
	if w.size.Completions == nil || parts == nil || replicas.Sum(parts) != *w.size.Completions {
		return false
	}
	for cluster, part := range placement.Apportion(*w.size.Completions, d.Clusters, in.UID) {
		if has, exists := parts[cluster]; exists && has != part {
			return true
		}
	}
	return false
}

// pinJob keeps such a Job in its clusters, and divides only its parallelism anew.
func pinJob(parts map[string]int32, in placement.Input, d placement.Decision) placement.Decision {
	const why = "a Job whose completions are divided stays in the clusters where it began"
	if len(in.Evicting) > 0 || len(in.Current) == 0 {
		d.Failure = &placement.Failure{Reason: workv1alpha2.ReasonSchedulerError, Message: why}
	} else if !slices.Equal(namesOf(d.Clusters), namesOf(in.Current)) {
		d.Remark = why
	}
	d.Clusters = slices.Clone(in.Current)
	if placement.Total(d.Clusters) == int64(*in.Replicas) {
		return d
	}
	for i := range d.Clusters {
		d.Clusters[i].Replicas = parts[d.Clusters[i].Name]
	}
	parallelism := placement.Apportion(*in.Replicas, d.Clusters, in.UID)
	for i := range d.Clusters {
		d.Clusters[i].Replicas = parallelism[d.Clusters[i].Name]
	}
	return d
}

// completionsAfter returns each cluster's part of a divided Job after a decision, or nil.
func completionsAfter(w *workload, parts map[string]int32, in placement.Input, d placement.Decision) map[string]int32 {
	switch {
	case w.size.Completions == nil || !placement.Divided(&in.Placement):
		return nil
	case changesParts(w, parts, in, d):
		return parts
	}
	return placement.Apportion(*w.size.Completions, d.Clusters, in.UID)
}
