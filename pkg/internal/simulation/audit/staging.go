package audit

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
)

// The audit knows no revisions, since the hub may combine a template and a ConfigMap that were never on it together. It
// follows each image and each form of a ConfigMap by itself. This file has what users write, and turns.go judges the members.
//
// A StagedRollout's status never excuses a write. It only shows sooner than a rest would what the hub can no longer plead
// not to know: that the first release is over, that there is a pause, and which edits came too late for an approval.

// staging is what is known of a workload's rollouts.
type staging struct {
	// strategy is nil until the hub must stage every edit, and while it has a selector that is not understood here.
	strategy *rolloutv1alpha1.StrategySpec
	edits    []*edit
	// unsettled is true if its strategy, or which one it has, has changed since the last rest.
	unsettled bool
	// unversioned is true if its ConfigMaps have been no part of its revisions at some time since then.
	unversioned bool
	// lacksConfigMap is true once a copy has mounted one that the hub no longer has in any form.
	lacksConfigMap bool
	// edited has the objects whose content users have changed since then.
	edited []key

	// object is its StagedRollout, and paused is true once the hub must know that it says so.
	object *unstructured.Unstructured
	paused bool
	// editsBefore is how many edits there had been when each revision was first named. It can have none of the later ones.
	editsBefore map[string]int
	// configs are by member.
	configs map[string]*configHistory
}

// content is an image, or the data of a ConfigMap.
type content struct {
	// configMap is empty for an image.
	configMap, text string
}

func (c content) String() string {
	if c.configMap == "" {
		return "the image " + c.text
	}
	return "ConfigMap " + c.configMap + " with " + c.text
}

// contentOf returns that of a template or a copy. find looks for its ConfigMaps in the same cluster.
func contentOf(workload *unstructured.Unstructured, find func(key) *unstructured.Unstructured) []content {
	if !isLive(workload) {
		return nil
	}
	all := []content{{text: imagesOf(workload)}}
	for _, k := range configMapsOf(workload) {
		if object := find(k); object != nil {
			all = append(all, content{k.name, fmt.Sprint(field(object, "data"))})
		}
	}
	return all
}

// configMapsOf returns those that a workload's pods mount, or take variables from.
func configMapsOf(workload *unstructured.Unstructured) []key {
	keys := slices.DeleteFunc(volumesOf(workload), func(k key) bool { return k.kind != configMapKind })
	for _, container := range listOf(field(workload, "spec", "template", "spec", "containers")) {
		for _, source := range listOf(within(container, "envFrom")) {
			if name := textOf(within(source, "configMapRef", "name")); name != "" {
				keys = append(keys, key{configMapKind, workload.GetNamespace(), name})
			}
		}
	}
	return keys
}

// strategyOf returns the one that a workload's only policy names, or nil.
func (a *Auditor) strategyOf(t *template) *rolloutv1alpha1.StrategySpec {
	policies := a.policiesOf(t.key, t.object)
	if len(policies) != 1 {
		return nil
	}
	strategy := a.strategies[key{namespace: policies[0].Namespace, name: policies[0].Annotations[rolloutv1alpha1.StrategyAnnotation]}]
	if strategy == nil || slices.ContainsFunc(strategy.Stages, func(s rolloutv1alpha1.Stage) bool { return !byNamesAlone(s.Clusters) }) {
		return nil
	}
	return strategy
}

func (t *template) isStaged() bool {
	return annotation(t.binding, rolloutv1alpha1.StrategyAnnotation) != ""
}

// isKeptForRevisions is true for a dependency that may still be sent to members after it was deleted on the hub.
func (a *Auditor) isKeptForRevisions(dependency *template) bool {
	return dependency.existed && slices.ContainsFunc(a.ordered, func(t *template) bool {
		return t.isStaged() && slices.Contains(t.everMounted, dependency.key)
	})
}

// beginStaging says that the hub must stage every edit from now on.
func (a *Auditor) beginStaging(t *template) {
	if s := &t.staging; s.strategy == nil && !s.unsettled && t.isWorkload() && !a.standalone {
		s.strategy = a.strategyOf(t)
	}
}

// endStaging leaves the edits so far unjudged.
func (t *template) endStaging() {
	t.staging.strategy = nil
	for _, e := range t.staging.edits {
		e.exempt = true
	}
}

func (a *Auditor) seeStrategy(change Change) {
	if !change.edits() {
		return
	}
	k := key{namespace: change.object().GetNamespace(), name: change.object().GetName()}
	delete(a.strategies, k)
	if change.New != nil {
		a.strategies[k] = &decode[rolloutv1alpha1.RolloutStrategy](change.New).Spec
	}
	for _, t := range a.ordered {
		if change.Old != nil && (k.namespace == "" || k.namespace == t.namespace) {
			t.endStaging()
			t.staging.unsettled = true
		}
	}
}

// seeStagingPolicy also takes the changes to a policy's metadata. A workload without any policy stays staged.
func (a *Auditor) seeStagingPolicy(change Change) {
	if change.New == nil || !change.edits() && !change.differ("metadata", "annotations", rolloutv1alpha1.StrategyAnnotation) {
		return
	}
	policy := decode[policyv1alpha1.PropagationPolicy](change.New)
	a.policies[keyOf(change.New)] = policy
	for _, t := range a.ordered {
		if !matches(policy, t.key, t.object) {
			continue
		}
		renamed := change.Old != nil && change.differ("metadata", "annotations", rolloutv1alpha1.StrategyAnnotation)
		if s := &t.staging; renamed || s.strategy != nil && s.strategy != a.strategyOf(t) {
			t.endStaging()
			s.unsettled = true
		}
	}
}

// seeContent takes every change to a template.
func (a *Auditor) seeContent(t *template, change Change) {
	if !t.isWorkload() && t.kind != configMapKind {
		return
	}
	edited := change.differ("spec", "template") || change.differ("data")
	if change.Actor == Tideway && change.Old != nil && change.New != nil && t.namespace != hubNamespace {
		a.check(ContentIsTheUsers, !edited, "Tideway has edited %s", t.key)
	}
	if t.isWorkload() && (change.Old == nil || change.deletes()) {
		t.endStaging()
		t.staging.paused, t.staging.lacksConfigMap = false, false
	}
	if !edited {
		return
	}
	for _, user := range a.ordered {
		if user == t && t.isWorkload() || slices.Contains(configMapsOf(user.object), t.key) {
			user.noteContentEdit(t.key)
			for _, c := range contentOf(user.object, func(k key) *unstructured.Unstructured { return a.template(k).object }) {
				a.addEdit(user, c, a.members)
			}
			if change.deletes() || !reflect.DeepEqual(configMapsOf(change.Old), configMapsOf(change.New)) {
				user.staging.noteOtherConfigMaps()
			}
		}
	}
}

// noteContentEdit says that a rollout starts again from its first stage.
func (t *template) noteContentEdit(object key) {
	s := &t.staging
	if !slices.Contains(s.edited, object) {
		s.edited = append(s.edited, object)
	}
	s.noteRestart()
}

func (s *staging) noteRestart() {
	for _, e := range s.edits {
		e.restarted = true
	}
}

// seeOverride understands the overrides that replace an image's tag in some clusters.
func (a *Auditor) seeOverride(change Change) {
	n := a.namespace(change.object().GetNamespace())
	n.overridden = true
	if !change.edits() {
		return
	}
	k, tags := keyOf(change.object()), map[string][]string{}
	n.retagging[k] = sets.New[string]()
	for _, rule := range listOf(field(change.New, "spec", "overrideRules")) {
		members := a.members
		if named := listOf(within(rule, "targetCluster", "clusterNames")); len(named) > 0 {
			members = slices.DeleteFunc(slices.Clone(members), func(member string) bool { return !slices.Contains(named, any(member)) })
		}
		for _, overrider := range listOf(within(rule, "overriders", "imageOverrider")) {
			n.retagging[k].Insert(members...)
			n.retagged.Insert(members...)
			if within(overrider, "component") == "Tag" && within(overrider, "operator") == "replace" {
				tags[textOf(within(overrider, "value"))] = members
			}
		}
	}
	for _, t := range a.ordered {
		if !t.isWorkload() || t.namespace != k.namespace || t.object == nil {
			continue
		}
		t.noteContentEdit(k)
		a.noteCircumstances(t)
		for _, tag := range slices.Sorted(maps.Keys(tags)) {
			if e := a.addEdit(t, content{text: withTag(imagesOf(t.object), tag)}, tags[tag]); e != nil {
				e.override = true
			}
		}
	}
}

// addEdit returns nil for content that has been written before. members are those that it is for.
func (a *Auditor) addEdit(t *template, c content, members []string) *edit {
	s := &t.staging
	if s.find(c) != nil {
		return nil
	}
	e := &edit{
		content: c, made: a.clock.Now(), exempt: s.strategy == nil, restarted: len(s.edited) > 1,
		approved: sets.New[string](), untested: sets.New[string](), in: map[string]*trial{},
	}
	for _, member := range a.members {
		e.in[member] = &trial{passedOver: !slices.Contains(members, member)}
	}
	s.edits = append(s.edits, e)
	return e
}

func (s *staging) find(c content) *edit {
	if i := slices.IndexFunc(s.edits, func(e *edit) bool { return e.content == c }); i >= 0 {
		return s.edits[i]
	}
	return nil
}

func (a *Auditor) seeStagedRollout(change Change) {
	owners := change.object().GetOwnerReferences()
	if len(owners) == 0 {
		return
	}
	t := a.template(key{owners[0].Kind, change.object().GetNamespace(), owners[0].Name})
	if t.object == nil || t.object.GetUID() != owners[0].UID {
		return
	}
	s := &t.staging
	s.object = change.New
	for _, revision := range listOf(field(change.New, "status", "revisions")) {
		if name := textOf(within(revision, "name")); s.editsBefore[name] == 0 {
			s.editsBefore[name] = len(s.edits)
		}
	}
	if field(change.New, "status", "stable") != nil {
		a.beginStaging(t)
	}
	if change.Actor == User {
		s.takeRequests()
	}
	if field(change.New, "spec", "paused") != true {
		s.paused = false
	} else if field(change.New, "status", "observedGeneration") == change.New.GetGeneration() {
		a.beginPause(t)
	}
}

func (s *staging) takeRequests() {
	if field(s.object, "spec", "retry") != nil {
		s.noteRestart()
	}
	for _, approval := range listOf(field(s.object, "spec", "approved")) {
		stage := textOf(within(approval, "stage"))
		for _, e := range s.edits[:s.editsBefore[textOf(within(approval, "revision"))]] {
			e.approved.Insert(stage)
			if within(approval, "untested") == true {
				e.untested.Insert(stage)
			}
		}
	}
}

// restStaging comes after the template's own rest.
func (a *Auditor) restStaging(t *template) {
	s := &t.staging
	s.unsettled, s.unversioned, s.edited = false, false, nil
	isTested := func(member string) bool {
		held := t.copies[member].object
		return t.isPlacedIn(member) && !a.isUnavailable(t, member) && replicasOf(held) > 0 && isRolledOut(held)
	}
	if t.isSettled() && slices.ContainsFunc(a.members, isTested) {
		a.beginStaging(t)
	}
	if t.object != nil && field(s.object, "spec", "paused") == true && s.object.GetOwnerReferences()[0].UID == t.object.GetUID() {
		a.beginPause(t)
	}
	for member, held := range t.copies {
		held.unavailable = a.isUnavailable(t, member)
	}
}
