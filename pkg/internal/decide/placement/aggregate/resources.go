package aggregate

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func hasAddress(m Member) bool {
	return slices.ContainsFunc(decode[corev1.ServiceStatus](m.Status).LoadBalancer.Ingress, func(entry corev1.LoadBalancerIngress) bool {
		return entry.IP != "" || entry.Hostname != ""
	})
}

// addresses sorts entries by host name, with those that have none last, and then by IP, and keeps one of each.
func addresses[E any](entries []E, of func(E) (hostname, ip string)) []E {
	compare := func(a, b E) int {
		aHost, aIP := of(a)
		bHost, bIP := of(b)
		return cmp.Or(cmp.Compare(cmp.Or(aHost, "\xff"), cmp.Or(bHost, "\xff")), cmp.Compare(aIP, bIP))
	}
	slices.SortStableFunc(entries, compare)
	return slices.CompactFunc(entries, func(a, b E) bool { return compare(a, b) == 0 })
}

func service(template *corev1.Service, in Input) (corev1.ServiceStatus, bool) {
	sum := template.Status
	if template.Spec.Type != corev1.ServiceTypeLoadBalancer {
		return sum, true
	}
	var all []corev1.LoadBalancerIngress
	for _, s := range statuses[corev1.ServiceStatus](in) {
		all = append(all, s.LoadBalancer.Ingress...)
	}
	for i := range all {
		if all[i].IP != "" { // as the hub would default it
			all[i].IPMode = cmp.Or(all[i].IPMode, new(corev1.LoadBalancerIPModeVIP))
		}
	}
	sum.LoadBalancer.Ingress = addresses(all, func(e corev1.LoadBalancerIngress) (string, string) { return e.Hostname, e.IP })
	return sum, true
}

func ingress(_ *networkingv1.Ingress, in Input) (sum networkingv1.IngressStatus, complete bool) {
	var all []networkingv1.IngressLoadBalancerIngress
	for _, s := range statuses[networkingv1.IngressStatus](in) {
		all = append(all, s.LoadBalancer.Ingress...)
	}
	sum.LoadBalancer.Ingress = addresses(all, func(e networkingv1.IngressLoadBalancerIngress) (string, string) { return e.Hostname, e.IP })
	return sum, true
}

func volume(template *corev1.PersistentVolume, in Input) (corev1.PersistentVolumeStatus, bool) {
	sum := template.Status
	sum.Phase = worst(in, corev1.VolumePending, corev1.VolumeFailed, corev1.VolumePending, corev1.VolumeAvailable, corev1.VolumeBound, corev1.VolumeReleased)
	return sum, true
}

func claim(template *corev1.PersistentVolumeClaim, in Input) (corev1.PersistentVolumeClaimStatus, bool) {
	sum := template.Status
	sum.Phase = worst(in, corev1.ClaimPending, corev1.ClaimLost, corev1.ClaimPending, corev1.ClaimBound)
	return sum, true
}

func budget(template *policyv1.PodDisruptionBudget, in Input) (sum policyv1.PodDisruptionBudgetStatus, complete bool) {
	sum.ObservedGeneration = template.Status.ObservedGeneration
	if in.observed() {
		sum.ObservedGeneration = template.Generation
	}
	for m, s := range statuses[policyv1.PodDisruptionBudgetStatus](in) {
		sum.CurrentHealthy, sum.DesiredHealthy = sum.CurrentHealthy+s.CurrentHealthy, sum.DesiredHealthy+s.DesiredHealthy
		sum.ExpectedPods, sum.DisruptionsAllowed = sum.ExpectedPods+s.ExpectedPods, sum.DisruptionsAllowed+s.DisruptionsAllowed
		for name, at := range s.DisruptedPods {
			if sum.DisruptedPods == nil {
				sum.DisruptedPods = map[string]metav1.Time{}
			}
			sum.DisruptedPods[m.Name+"/"+name] = at
		}
	}
	return sum, in.observed()
}
