// Package failover decides when a workload leaves a cluster that fails it, when the old copy goes, and when the replicas
// return. It is pure.
package failover

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const defaultGrace = 10 * time.Minute

// mostClustersBefore bounds clustersBeforeFailover, which each task repeats. A wider workload's tasks have none.
const mostClustersBefore = 100

func seconds[N int32 | int64](n N) time.Duration {
	return time.Duration(min(int64(n), math.MaxInt32)) * time.Second
}

// Task is a copy on its way out.
type Task = workv1alpha2.GracefulEvictionTask

// TaintDeadline returns when a cluster's NoExecute taints drive a workload out, and the one that does. It is nil if they
// never do.
func TaintDeadline(cluster *clusterv1alpha1.Cluster, tolerations []corev1.Toleration, now time.Time) (deadline time.Time, cause *corev1.Taint) {
	for i := range cluster.Spec.Taints {
		taint := &cluster.Spec.Taints[i]
		if taint.Effect != corev1.TaintEffectNoExecute {
			continue
		}
		var tolerated bool
		var patience *int64
		for _, t := range tolerations {
			if !t.ToleratesTaint(logr.Discard(), taint, false) {
				continue
			}
			tolerated = true
			if t.TolerationSeconds != nil && (patience == nil || *t.TolerationSeconds < *patience) {
				patience = t.TolerationSeconds
			}
		}
		if !tolerated {
			return now, taint
		}
		if end := ptr.Deref(taint.TimeAdded, metav1.NewTime(now)).Add(seconds(ptr.Deref(patience, 0))); patience != nil && (cause == nil || end.Before(deadline)) {
			deadline, cause = end, taint
		}
	}
	return deadline, cause
}

// Toleration is how long a copy may be unhealthy.
func Toleration(behavior *policyv1alpha1.ApplicationFailoverBehavior) time.Duration {
	return seconds(ptr.Deref(behavior.DecisionConditions.TolerationSeconds, 300))
}

// Evict returns the task that takes a binding out of a cluster, for a taint or, without one, for being unhealthy. status is
// what the binding has of the copy there.
func Evict(b *bindings.Binding, from workv1alpha2.TargetCluster, status []byte, taint *corev1.Taint, now time.Time) (Task, error) {
	task := Task{FromCluster: from.Name, CreationTimestamp: new(metav1.NewTime(now).Rfc3339Copy())}
	if from.Replicas > 0 {
		task.Replicas = &from.Replicas
	}
	var preservation *policyv1alpha1.StatePreservation
	behavior := ptr.Deref(b.Spec.Failover, policyv1alpha1.FailoverBehavior{})
	if taint != nil {
		own := ptr.Deref(behavior.Cluster, policyv1alpha1.ClusterFailoverBehavior{})
		task.Reason, task.Producer, task.Message = workv1alpha2.EvictionTaintUntolerated, workv1alpha2.ProducerTaintManager, "the cluster has the taint "+taint.ToString()
		task.PurgeMode, preservation = cmp.Or(own.PurgeMode, policyv1alpha1.PurgeGracefully), own.StatePreservation
	} else {
		own := behavior.Application
		task.Reason, task.Producer = workv1alpha2.EvictionApplicationFailure, workv1alpha2.ProducerApplication
		task.Message = fmt.Sprintf("the copy has been unhealthy for %s", Toleration(own))
		task.PurgeMode, preservation = cmp.Or(own.PurgeMode, policyv1alpha1.PurgeGracefully), own.StatePreservation
		switch task.PurgeMode {
		case policyv1alpha1.PurgeNever:
			task.SuppressDeletion = new(true)
		case policyv1alpha1.PurgeGracefully:
			task.GracePeriodSeconds = cmp.Or(own.GracePeriodSeconds, new(int32(defaultGrace.Seconds())))
		}
	}
	if preservation == nil || task.PurgeMode != policyv1alpha1.PurgeDirectly {
		return task, nil
	}
	if len(b.Spec.Clusters) <= mostClustersBefore {
		for _, target := range b.Spec.Clusters {
			task.ClustersBeforeFailover = append(task.ClustersBeforeFailover, target.Name)
		}
	}
	state := stateIn(status)
	task.PreservedLabelState = map[string]string{}
	for _, rule := range preservation.Rules {
		value, err := state.find(rule.JSONPath)
		if err != nil {
			return task, fmt.Errorf("statePreservation: %s %w", rule.JSONPath, err)
		}
		task.PreservedLabelState[rule.AliasLabelName] = value
	}
	return task, nil
}

// Replacement is how the clusters that took a workload over are doing.
type Replacement struct {
	// Healthy is true if the present count is placed, and every one is applied and healthy by a fresh report.
	Healthy bool
	// Running is true if at least one serves.
	Running bool
}

// ReasonReplacing is that of a copy which is kept while its workload fails over.
const ReasonReplacing model.Reason = "AwaitingReplacement"

// Awaits returns what a task's copy is kept for, or no Wait if it may go. A copy that is purged directly is not for this
// to judge.
func Awaits(task Task, r Replacement, now time.Time) model.Wait {
	grace := seconds(ptr.Deref(task.GracePeriodSeconds, int32(defaultGrace.Seconds())))
	end := ptr.Deref(task.CreationTimestamp, metav1.NewTime(now)).Add(grace)
	switch {
	case ptr.Deref(task.SuppressDeletion, task.PurgeMode == policyv1alpha1.PurgeNever):
		return model.Waitf(ReasonReplacing, "its copy is kept until the task's suppressDeletion is set to false")
	case task.SuppressDeletion == nil && task.Reason == workv1alpha2.EvictionClusterDrained && !r.Healthy:
		return model.Waitf(ReasonReplacing, "its copy is kept until the replacement is healthy")
	case task.SuppressDeletion != nil || r.Healthy || r.Running && !now.Before(end):
		return model.Wait{}
	case now.Before(end):
		return model.Waitf(ReasonReplacing, "its copy is kept until the replacement is healthy, or until %s", replicas.Stamp(end)).Ending(end)
	}
	return model.Waitf(ReasonReplacing, "its copy is kept past the grace period, because no replacement is running")
}
