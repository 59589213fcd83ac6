package watchdog

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// Title reads like "Deployment web".
func (w Workload) Title() string { return w.Ref.GroupKind.Kind + " " + w.Ref.Name }

// MayAskAbout returns false, with the probe's finding, for a spec.dependsOn that no cluster need be asked about.
func MayAskAbout(dependency Workload) (finding Finding, allowed bool) {
	if problem := dependency.kindProblem(); !problem.IsZero() {
		return Broken("spec.dependsOn: %s: %s", dependency.Title(), problem), false
	}
	if dependency.unread() {
		return Finding{Message: dependency.Title() + " cannot be read now"}, false
	}
	return Finding{}, true
}

// JudgeDependency takes what the probed cluster has of spec.dependsOn, which may be that cluster's own, or nil. One that
// exists nowhere is more likely a mistake than an outage, and stops nothing.
func JudgeDependency(dependency Workload, found *unstructured.Unstructured) Finding {
	name := dependency.Title()
	if found == nil && dependency.Delivery == nil {
		return Broken("spec.dependsOn: %s does not exist; create it, or correct the name", name)
	}
	if found != nil {
		status, _ := found.Object["status"].(map[string]any)
		if ready, _ := dependency.Kind.Ready(status, found.GetGeneration()); ready > 0 {
			return Finding{Verdict: Passing, Message: name + " has a ready replica"}
		}
	}
	return Finding{Verdict: Failing, Message: name + " has no ready replica"}
}
