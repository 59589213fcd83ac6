// Package watchdog judges a Watchdog's probes, and takes its dependents down and up by level. It is pure. It only says
// what is held: the writer of replicas does the scaling.
package watchdog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// Settings are a Watchdog's numbers, with the defaults filled in.
type Settings struct {
	InitialDelay, Interval, ProbeTimeout, Grace, ReadyTimeout time.Duration
	Jitter, Fraction                                          float64
	Failures, Successes                                       int32
}

func or(value *metav1.Duration, fallback time.Duration) time.Duration {
	return ptr.Deref(value, metav1.Duration{Duration: fallback}).Duration
}

// SettingsOf treats a missing default as the default.
func SettingsOf(spec scalingv1alpha1.WatchdogSpec) Settings {
	return Settings{
		InitialDelay: or(spec.InitialDelay, 30*time.Second), Interval: or(spec.ProbeInterval, 10*time.Second), ProbeTimeout: or(spec.ProbeTimeout, 30*time.Second),
		Grace: or(spec.NodeMonitorGraceDuration, 40*time.Second), ReadyTimeout: or(spec.ReadyTimeout, 5*time.Minute),
		Jitter: ptr.Deref(spec.BackoffJitterFactor, 0.2), Fraction: ptr.Deref(spec.NodeLeaseFailureFraction, 0.6),
		Failures: cmp.Or(spec.FailureThreshold, 2), Successes: cmp.Or(spec.SuccessThreshold, 2),
	}
}

// Holds says whether a Watchdog keeps a workload at zero in a cluster.
func Holds(w *scalingv1alpha1.Watchdog, ref model.Ref, cluster string) bool {
	return slices.ContainsFunc(w.Status.Clusters, func(c scalingv1alpha1.ClusterStatus) bool {
		return (c.Name == "" || c.Name == cluster) && lists(w, c.Held, ref)
	})
}

// HeldIn names the clusters in which a Watchdog, which may be nil, keeps a workload at zero. The empty name stands for all.
func HeldIn(w *scalingv1alpha1.Watchdog, ref model.Ref) (clusters []string) {
	if w == nil {
		return nil
	}
	for _, c := range w.Status.Clusters {
		if lists(w, c.Held, ref) {
			clusters = append(clusters, c.Name)
		}
	}
	return clusters
}

func lists(w *scalingv1alpha1.Watchdog, list []scalingv1alpha1.WorkloadReference, ref model.Ref) bool {
	return slices.ContainsFunc(list, func(named scalingv1alpha1.WorkloadReference) bool { return targets.Named(w, named) == ref })
}

// Check returns what the schema cannot see to be wrong, or the zero Wait. all are the namespace's Watchdogs.
func Check(w *scalingv1alpha1.Watchdog, all []scalingv1alpha1.Watchdog, hub bool) model.Wait {
	const invalid = scalingv1alpha1.ReasonInvalidSpec
	seen := map[model.Ref]bool{}
	for i, dependent := range w.Spec.Dependents {
		ref := targets.Named(w, dependent.Ref)
		if seen[ref] {
			return model.Waitf(invalid, "spec.dependentResourceInfos[%d]: %s is listed twice; keep one entry", i, ref)
		}
		seen[ref] = true
	}
	if clusters := w.Spec.Clusters; clusters != nil {
		if !hub {
			return model.Waitf(invalid, "spec.clusters: a standalone cluster has no members; use kubeConfigSecretName or dependsOn")
		}
		if _, err := metav1.LabelSelectorAsSelector(clusters.LabelSelector); err != nil {
			return model.Waitf(invalid, "spec.clusters.labelSelector: %v", err)
		}
	}
	if w.Spec.DependsOn != nil && reaches(w, targets.Named(w, *w.Spec.DependsOn), all, map[string]bool{w.Name: true}) {
		return model.Waitf(invalid, "spec.dependsOn: %s depends on this Watchdog's dependents in turn, so nothing would ever be restored; break the cycle", w.Spec.DependsOn.Name)
	}
	return model.Wait{}
}

// reaches says whether stopping a Watchdog's dependents stops a workload, at once or by way of other Watchdogs.
func reaches(w *scalingv1alpha1.Watchdog, goal model.Ref, all []scalingv1alpha1.Watchdog, visited map[string]bool) bool {
	for _, dependent := range w.Spec.Dependents {
		ref := targets.Named(w, dependent.Ref)
		if ref == goal {
			return true
		}
		for i := range all {
			next := &all[i]
			if visited[next.Name] || next.Spec.Suspend || next.Spec.DependsOn == nil || targets.Named(next, *next.Spec.DependsOn) != ref {
				continue
			}
			visited[next.Name] = true
			if reaches(next, goal, all, visited) {
				return true
			}
		}
	}
	return false
}

// Describe puts one cluster's status in a line.
func Describe(status scalingv1alpha1.ClusterStatus) string {
	text := strings.ToLower(string(status.State))
	if status.Level != nil {
		text += fmt.Sprint(" level ", *status.Level)
	}
	if status.Name != "" {
		text += " in " + status.Name
	}
	if status.Probe != "" {
		text += " (" + status.Probe + ")"
	}
	if len(status.Waiting) > 0 {
		text += ": " + strings.Join(status.Waiting, ", ")
	}
	return text
}
