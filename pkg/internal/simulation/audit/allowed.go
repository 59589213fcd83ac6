package audit

import (
	"strings"

	"k8s.io/apimachinery/pkg/labels"
)

const allowedAnnotation = "tideway.io/allowed-clusters"

// limitOf says what a template's Namespace now makes of a member. Both are false if its annotation is no selector.
func (a *Auditor) limitOf(t *template, member string) (allows, forbids bool) {
	namespace := t.namespace
	if t.kind == "Namespace" {
		namespace = t.name
	}
	home, cluster := a.templates[key{"Namespace", "", namespace}], a.clusters[member]
	if home == nil || cluster == nil || field(home.object, "metadata", "annotations", allowedAnnotation) == nil {
		return true, false
	}
	text := annotation(home.object, allowedAnnotation)
	selector, err := labels.Parse(text)
	if err != nil || strings.TrimSpace(text) == "" {
		return false, false
	}
	allows = selector.Matches(labels.Set(cluster.Labels))
	return allows, !allows
}

// seeNamespace takes a new limit for a new placement of all that is in it.
func (a *Auditor) seeNamespace(change Change) {
	a.seeTemplate(change)
	if !change.differ("metadata", "annotations", allowedAnnotation) {
		return
	}
	for _, t := range a.ordered {
		if t.namespace == change.object().GetName() {
			t.recent.stirred = true
			t.recent.moved = true
		}
	}
	a.reconsiderAll()
}

// noteLimit lets a copy leave a member that is forbidden, and notes one that is allowed. A Namespace's own copy may not leave.
func (a *Auditor) noteLimit(t *template, member string) {
	allows, forbids := a.limitOf(t, member)
	if allows && (t.object != nil || a.isKeptForRevisions(t)) {
		t.copies[member].allowed = true
	}
	if forbids && t.kind != "Namespace" {
		t.allowLeaving(member)
		t.recent.stirred = true
		t.recent.moved = true
	}
}

// checkAllowed judges a write that makes a copy, or has it run more or other pods. What was lowered may be restored.
func (a *Auditor) checkAllowed(t *template, change Change) {
	if t.kind == "ResourceQuota" && !t.existed {
		return // it stands for a FederatedResourceQuota
	}
	grows := replicasOf(change.New) > replicasOf(change.Old) && !isMarkedLowered(change.Old)
	if change.Old != nil && !grows && imagesOf(change.Old) == imagesOf(change.New) && !change.differ("data") {
		return
	}
	allows, _ := a.limitOf(t, change.Cluster)
	a.check(OnlyWhereAllowed, allows || t.copies[change.Cluster].allowed, "%s was written in %s, which its Namespace does not allow", t.key, change.Cluster)
}
