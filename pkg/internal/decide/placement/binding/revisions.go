package binding

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/revision"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/rollout"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// loadedRevision is the content of one, or why there is none.
type loadedRevision struct {
	content *revision.Content
	err     error
}

// revision returns the content of one of a workload's revisions. Each is decoded at most once in a decision.
func (s *Snapshot) revision(workload model.Ref, name string) (*revision.Content, error) {
	key := revision.SecretName(workload, name)
	loaded, known := s.revisions[key]
	if known {
		return loaded.content, loaded.err
	}
	loaded.err = errors.New("it is gone")
	if data := s.Lookup.Revision(workload, name); data != nil {
		loaded.content, loaded.err = revision.Decode(data)
	}
	if loaded.err != nil {
		loaded.err = fmt.Errorf("revision %s cannot be read from the Secret %s/%s: %w", name, revision.Namespace, key, loaded.err)
	}
	s.revisions[key] = loaded
	return loaded.content, loaded.err
}

// remember is for a revision that may not have been stored yet.
func (s *Snapshot) remember(workload model.Ref, name string, content *revision.Content) {
	s.revisions[revision.SecretName(workload, name)] = loadedRevision{content: content}
}

// edition is what one cluster's manifest is made from. The zero value is the template as it is.
type edition struct {
	// workload and revision say where an earlier form of the template is stored. They are zero for its present one.
	workload model.Ref
	revision string
	// configHash is for the pods.
	configHash string
	// unknown is true if nothing is known of what the cluster is to have.
	unknown bool
}

// editions are those of a plan's clusters, and what the plan is to say of them.
type editions struct {
	usual   edition
	others  map[string]edition
	staging *delivery.Staging
}

func (e editions) in(cluster string) edition {
	if other, has := e.others[cluster]; has {
		return other
	}
	return e.usual
}

// editionOf is that of a workload at a revision, in a cluster or, without one, in most. onHub names the template's present one, if that is known.
func editionOf(s *Snapshot, at rollout.Revision, cluster, onHub string) edition {
	e := edition{configHash: at.ConfigHashes.In(cluster), unknown: at.Name == rollout.Unknown}
	if at.Name != onHub && !e.unknown {
		e.workload, e.revision = s.Ref, at.Name
	}
	return e
}

// editionsWith returns those of a workload that is not staged. It has hashes only if it once was.
func editionsWith(hashes rollout.ConfigHashes) editions {
	e := editions{usual: edition{configHash: hashes.Usual}}
	if len(hashes.Others) > 0 {
		e.others = map[string]edition{}
	}
	for cluster, hash := range hashes.Others {
		e.others[cluster] = edition{configHash: hash}
	}
	return e
}

// editionsOf returns those of a workload, which need not be staged. st may be nil.
func editionsOf(s *Snapshot, d *draft, st *staging, clusters []string) editions {
	p := d.record.Rollout
	if p == nil {
		return editionsWith(d.record.ConfigHashes)
	}
	var outcome rollout.Outcome
	var onHub string
	if st != nil {
		outcome = st.outcome
		if st.onHub != nil {
			onHub = st.onHub.summary.Name
		}
	}
	latest, reason := p.Latest(), model.Reason(workv1alpha2.ReasonRollingOut)
	if p.Failure != nil && p.Failure.RolledBack {
		reason = workv1alpha2.ReasonRolledBack
	}
	e := editions{usual: editionOf(s, p.Revision(latest), "", onHub), others: map[string]edition{}, staging: &delivery.Staging{Revision: latest}}
	switch {
	case st != nil && st.onHub == nil && st.problem.Reason == rolloutv1alpha1.ReasonRevisionTooLarge:
		e.staging.Unfinished = model.Waitf(reason, "%s", st.problem.Message)
	case p.Candidate != "" && !p.First:
		e.staging.Unfinished, e.staging.Failed = model.Waitf(reason, "%s", outcome.Summary(p)), p.Failure != nil
	case st != nil && st.cacheIsBehind || onHub != "" && onHub != latest || onHub == "" && s.Binding != nil && hasPendingEdit(s):
		// The copies have their revision, which must not pass for the edit.
		e.staging.Unfinished = model.Waitf(reason, "the rollout of the last edit has yet to begin")
	}
	for _, cluster := range clusters {
		name := p.Of(cluster).Revision
		if own := editionOf(s, p.Revision(name), cluster, onHub); own != e.usual {
			e.others[cluster] = own
		}
		if name == latest {
			continue
		}
		staged := delivery.Staged{Revision: name}
		if !outcome.IsUnchanged(cluster) {
			staged.Behind = behind(p, name, reason)
		}
		if e.staging.Others == nil {
			e.staging.Others = map[string]delivery.Staged{}
		}
		e.staging.Others[cluster] = staged
	}
	return e
}

// behind says why a cluster has a revision that is not the latest.
func behind(p *rollout.Progress, name string, reason model.Reason) model.Wait {
	switch {
	case name == rollout.Unknown:
		return model.Waitf(reason, "it keeps the copy that it had before the staging, unscaled, until its turn")
	case p.Failure != nil:
		return model.Waitf(reason, "it has revision %s, since revision %s has failed", name, p.Candidate)
	}
	return model.Waitf(reason, "it keeps revision %s until its turn", name)
}

// renderers has one for each edition of a template.
type renderers struct {
	snapshot *Snapshot
	workload *workload
	draft    *draft
	guarded  bool
	made     map[edition]*renderer
}

func newRenderers(s *Snapshot, w *workload, d *draft, guarded bool) *renderers {
	return &renderers{snapshot: s, workload: w, draft: d, guarded: guarded, made: map[edition]*renderer{}}
}

// of returns an error if an earlier form of the template cannot be had.
func (r *renderers) of(e edition) (*renderer, error) {
	if known := r.made[e]; known != nil {
		return known, nil
	}
	s, err := r.snapshot.at(e, r.workload)
	if err != nil {
		return nil, err
	}
	r.made[e] = newRenderer(s, r.workload, r.draft, r.guarded)
	return r.made[e], nil
}

// in returns the renderer for a cluster. If nothing may be written there, it is that of the present template, and the Wait says why.
func (r *renderers) in(all editions, cluster string) (*renderer, model.Wait) {
	e := all.in(cluster)
	found, err := r.of(e)
	if err == nil && e.revision != "" && r.snapshot.otherVersion(cluster) != "" && found.snapshot.convertedFor(cluster) == nil {
		err = fmt.Errorf("revision %s was not kept in the version %s, which the cluster now needs", e.revision, r.snapshot.otherVersion(cluster))
	}
	switch {
	case err != nil:
		present, _ := r.of(edition{}) // that is always there
		return present, model.Waitf(ReasonRevisionLost, "%v; the copy stays as it is until a rollout reaches it", err)
	case e.unknown:
		return found, all.staging.In(cluster).Behind
	}
	return found, model.Wait{}
}

// at returns a snapshot that has an edition in place of the template and its overrides.
func (s *Snapshot) at(e edition, w *workload) (*Snapshot, error) {
	if e.revision == "" && e.configHash == "" {
		return s, nil
	}
	own, forms := *s, []*unstructured.Unstructured{s.Template}
	for _, converted := range s.Answers.Converted {
		if converted != nil && e.revision == "" {
			forms = append(forms, converted)
		}
	}
	if e.revision != "" {
		stored, err := s.storedForm(e)
		if err != nil {
			return nil, err
		}
		own.Overrides, forms = stored.OverridesBeside(s.Overrides), nil
		for _, form := range append([]*unstructured.Unstructured{stored.Template}, stored.Converted...) {
			if form, err = s.withPresentCount(form, w); err != nil {
				return nil, err
			}
			forms = append(forms, form)
		}
	}

	own.Template, own.Answers.Converted = nil, map[string]*unstructured.Unstructured{}
	for _, form := range forms {
		form = revision.WithConfigHash(form, e.configHash)
		version := form.GroupVersionKind().Version
		own.Answers.Converted[version] = form
		if version == s.Kind.GVK.Version && own.Template == nil {
			own.Template = form
		}
	}
	if own.Template == nil {
		return nil, fmt.Errorf("revision %s was not kept in the version %s, which the hub now prefers", e.revision, s.Kind.GVK.Version)
	}
	return &own, nil
}

// storedForm is the template as a revision has it, be it the workload or one of its dependencies.
func (s *Snapshot) storedForm(e edition) (revision.Object, error) {
	content, err := s.revision(e.workload, e.revision)
	if err != nil {
		return revision.Object{}, err
	}
	if e.workload == s.Ref {
		return content.Workload, nil
	}
	stored, has := content.Dependency(s.Ref)
	if !has {
		return stored, fmt.Errorf("revision %s of %s lacks it", e.revision, e.workload)
	}
	return stored, nil
}

// withPresentCount returns a copy of an earlier form of the template. That of a dependency which was deleted stays as it was.
func (s *Snapshot) withPresentCount(earlier *unstructured.Unstructured, w *workload) (*unstructured.Unstructured, error) {
	if s.Template == nil {
		form := earlier.DeepCopy()
		form.SetUID(s.Binding.Spec.Resource.UID)
		return form, nil
	}
	form, err := revision.WithCountOf(earlier, s.Template, w.rules)
	if err == nil {
		form.SetUID(s.Template.GetUID())
	}
	return form, err
}
