package binding

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/interpreter"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/podspec"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/policy"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/revision"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/rollout"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// captured is the revision that the hub's objects are now.
type captured struct {
	content *revision.Content
	summary rollout.Revision
	sources []revision.Source
	// data is the content for its Secret. It is nil if that exists already.
	data []byte
}

// capture takes the revision on the hub, and begins the staging with it if that is new. It returns why the copies must freeze,
// or no Wait.
func (st *staging) capture(s *Snapshot, w *workload, before version, d *draft, needs []podspec.Dependency, now time.Time, fx *effects) model.Wait {
	workload, err := revision.Capture(s.Template, w.rules, s.Overrides, s.HashKey)
	if err != nil {
		return scriptFailed(s, "ReviseReplicaFailed", err, now, fx)
	}
	c := &captured{content: &revision.Content{Workload: workload}, sources: revision.SourcesOf(s.Template, s.Kind, s.Overrides)}
	c.addMissing(s, needs)
	for _, object := range objectsNeeded(s, slices.Concat(needs, d.record.Unnamed)) {
		c.addDependency(s, object)
	}
	c.summary.Name, c.summary.Images, c.summary.Missing = c.content.Name(s.HashKey), c.content.Images(), missingOf(s, needs)

	p := d.record.Rollout
	if (p == nil || c.summary.Name != p.Latest()) && !st.hasAllDependencies(s, needs, now, fx) {
		if p != nil {
			st.placeByStable(s, w, d, c.summary.Name)
		}
		return model.Wait{}
	}
	if p == nil || !p.Revision(c.summary.Name).Stored || s.RevisionsListed && !slices.Contains(s.StoredRevisions, c.summary.Name) {
		c.data, err = c.content.Encode()
	}
	if err != nil {
		st.problem = tooLarge()
	}
	// What the clusters have already, or get as a first release, can be rendered from the hub's objects until those are edited.
	if err != nil && p != nil && c.summary.Name != p.Latest() {
		return model.Wait{}
	}
	st.onHub = c
	s.remember(s.Ref, c.summary.Name, c.content)

	if p == nil {
		st.begin(s, before, d, now)
	} else if c.summary.Name != p.Latest() && p.Stable != "" {
		if stable, err := s.revision(s.Ref, p.Stable); err == nil {
			c.summary.Changes = revision.Changes(stable, c.content, w.rules)
		}
	}
	st.placeByStable(s, w, d, c.summary.Name)
	return model.Wait{}
}

// hasAllDependencies is false while one that the cache lacks may yet be on the hub. A revision without it would be sent ahead of it.
func (st *staging) hasAllDependencies(s *Snapshot, needs []podspec.Dependency, now time.Time, fx *effects) bool {
	for _, need := range needs {
		barrier := Barrier{Template: bindings.DependencyRef(need), Optional: true}
		switch {
		case need.Name == "" || len(s.Lookup.Objects(barrier.Template)) > 0:
		case slices.Contains(s.Answers.Behind, barrier):
			st.cacheIsBehind = true
			fx.wakeAt(now.Add(time.Second))
		case !s.confirmed(barrier):
			st.barriers = append(st.barriers, barrier)
		}
	}
	return len(st.barriers) == 0 && !st.cacheIsBehind
}

// missingOf returns the dependencies that are named, and that the hub does not have or is deleting.
func missingOf(s *Snapshot, needs []podspec.Dependency) (missing []rollout.Dependency) {
	exists := func(object *unstructured.Unstructured) bool { return object.GetDeletionTimestamp() == nil }
	for _, need := range needs {
		if need.Name != "" && !slices.ContainsFunc(s.Lookup.Objects(bindings.DependencyRef(need)), exists) {
			missing = append(missing, rollout.Dependency{APIVersion: need.APIVersion, Kind: need.Kind, Name: need.Name})
		}
	}
	return missing
}

// objectsNeeded returns the dependencies that exist and can be propagated, in order.
func objectsNeeded(s *Snapshot, needs []podspec.Dependency) (objects []*unstructured.Unstructured) {
	for _, need := range needs {
		for _, object := range s.Lookup.Objects(bindings.DependencyRef(need)) {
			if isPropagatedFor(s, need, object) {
				objects = append(objects, object)
			}
		}
	}
	slices.SortFunc(objects, func(a, b *unstructured.Unstructured) int { return model.RefOf(a).Compare(model.RefOf(b)) })
	return slices.CompactFunc(objects, func(a, b *unstructured.Unstructured) bool { return model.RefOf(a) == model.RefOf(b) })
}

// addDependency lists an object, and keeps its content if it is versioned with the workload.
func (c *captured) addDependency(s *Snapshot, object *unstructured.Unstructured) {
	ref := model.RefOf(object)
	listed := rollout.Dependency{APIVersion: object.GetAPIVersion(), Kind: object.GetKind(), Name: ref.Name}
	if isVersioned(object, s.Lookup.BindingOf(ref)) {
		// Only a script could fail.
		kept, _ := revision.Capture(object, interpreter.Rules{Kind: s.Lookup.Kind(ref.GroupKind)}, s.Lookup.Overrides(ref), s.HashKey)
		c.content.Dependencies = append(c.content.Dependencies, kept)
		listed.Digest = kept.Digest
		for _, source := range revision.SourcesOf(object, s.Lookup.Kind(ref.GroupKind), s.Lookup.Overrides(ref)) {
			if !slices.Contains(c.sources, source) {
				c.sources = append(c.sources, source)
			}
		}
	}
	c.summary.Dependencies = append(c.summary.Dependencies, listed)
}

// addMissing notes the dependencies that do not exist, since to create one is an edit.
func (c *captured) addMissing(s *Snapshot, needs []podspec.Dependency) {
	for _, need := range needs {
		if ref := bindings.DependencyRef(need); need.Name != "" && len(s.Lookup.Objects(ref)) == 0 {
			c.sources = append(c.sources, revision.Source{APIVersion: need.APIVersion, Kind: need.Kind, Namespace: ref.Namespace, Name: ref.Name})
		}
	}
}

// isVersioned says whether a dependency follows its workloads' revisions. One that holds data does not, and one that has a
// policy of its own follows that. Its binding may be nil.
func isVersioned(dependency *unstructured.Unstructured, b *bindings.Binding) bool {
	return !departure.HoldsData(dependency.GroupVersionKind().GroupKind()) && policy.ClaimOn(dependency) == policy.Claim{} && !hasPlacement(b)
}

// addConverted has a revision that is about to be stored keep the template in each version that a member needs.
func (c *captured) addConverted(s *Snapshot, clusters []string) {
	if c.data == nil {
		return
	}
	content := *c.content
	for _, cluster := range clusters {
		converted := s.convertedFor(cluster)
		isIt := func(other *unstructured.Unstructured) bool { return other.GetAPIVersion() == converted.GetAPIVersion() }
		if converted != nil && !slices.ContainsFunc(content.Workload.Converted, isIt) {
			content.Workload.Converted = append(content.Workload.Converted, revision.Converted(converted))
		}
	}
	if len(content.Workload.Converted) == 0 {
		return
	}
	// If they make it too large, those members keep what they have until their turn.
	if data, err := content.Encode(); err == nil {
		c.data = data
	}
}
