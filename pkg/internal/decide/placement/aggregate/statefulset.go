package aggregate

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"
)

// StatefulSet returns a template's next status, and whether every member has finished its rollout.
func StatefulSet(template *appsv1.StatefulSet, in Input) (status appsv1.StatefulSetStatus, complete bool) {
	before, desired := template.Status, ptr.Deref(template.Spec.Replicas, 1)
	seen := before.ObservedGeneration == template.Generation
	strategy := template.Spec.UpdateStrategy
	partition := ptr.Deref(ptr.Deref(strategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{}).Partition, 0)
	updated := func(p progress, desired int32) bool {
		return strategy.Type == appsv1.OnDeleteStatefulSetStrategyType || p.Updated >= desired-partition
	}
	r := in.sum(template, desired, seen, func(m Member, p progress) bool { return p.Ready >= m.Desired && updated(p, m.Desired) })
	status = appsv1.StatefulSetStatus{
		ObservedGeneration: before.ObservedGeneration, Replicas: r.Replicas, CurrentReplicas: r.Current,
		UpdatedReplicas: r.Updated, ReadyReplicas: r.Ready, AvailableReplicas: r.Available,
		CurrentRevision: before.CurrentRevision, UpdateRevision: before.UpdateRevision, CollisionCount: before.CollisionCount,
	}
	// Clients compare the counts with spec.replicas, which the sum of whole copies passes long before all have finished.
	countsTell := (in.Divided || in.perCluster(template)) && (r.Ready < desired || !updated(r.progress, desired))
	if r.complete || r.observed && countsTell {
		status.ObservedGeneration = template.Generation
	}
	// Once the generation is observed, only the count of updated pods can keep clients waiting for the last stage.
	if in.Staging.isUnderWay() && status.ObservedGeneration == template.Generation {
		status.UpdatedReplicas = min(status.UpdatedReplicas, max(0, desired-partition-1))
	}
	if r.observed {
		status.CurrentRevision, status.UpdateRevision = in.revisions()
	}
	// Without a partition, clients go by the revisions, which are equal while every member is at rest on its own.
	if in.Staging.isUnderWay() && status.CurrentRevision == status.UpdateRevision {
		status.CurrentRevision = ""
	}
	return status, r.complete
}

// revisions are equal once they are in every member. Members may have different names for the same revision.
func (in Input) revisions() (current, update string) {
	for _, m := range in.Members {
		status := m.workload()
		update = cmp.Or(update, status.UpdateRevision)
		if status.CurrentRevision != status.UpdateRevision {
			current = cmp.Or(current, status.CurrentRevision)
		}
	}
	return cmp.Or(current, update), update
}
