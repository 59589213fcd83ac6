package binding

import (
	"encoding/json"
	"reflect"
	"slices"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/revision"
)

// An immutable ConfigMap or Secret is edited by deleting it and creating it again. Its copies outlast that deletion if a staged
// workload needs them, and so each must be deleted when its cluster changes between the two forms.

// deleteImmutableCopies replaces the order to apply in each cluster whose copy is certain to refuse it. The next decision finds
// no copy there, and applies.
func deleteImmutableCopies(s *Snapshot, w *workload, d *draft, parents []*bindings.Binding, plan *delivery.Plan, fx *effects) {
	if plan.Origin.Staging == nil || !revision.IsConfig(s.Ref) {
		return
	}
	others := earlierForms(s, parents, plan.Origin.Staging.Revision)
	if len(others) == 0 {
		return
	}
	all := newRenderers(s, w, d, false)
	for cluster, target := range plan.Targets {
		held := s.Delivery.Reports[cluster].Copy
		if target.Action != delivery.Apply || held.Has(target.Manifest) {
			continue
		}
		fx.follow(s.Ref)
		refuses := func(form edition) bool {
			r, err := all.of(form)
			if err != nil {
				return false
			}
			had := r.render(cluster, 0).manifest
			return had != nil && had.Hash.Content == held.Hash.Content && cannotBecome(had, target.Manifest)
		}
		if held != nil && (refuses(edition{}) || slices.ContainsFunc(others, refuses)) {
			plan.Targets[cluster] = delivery.Depart(departure.Case{Kind: s.Ref.GroupKind, Cause: departure.TemplateDeleted})
		}
	}
}

// earlierForms are those that the revisions in use have of a dependency, other than the one with the present digest.
func earlierForms(s *Snapshot, parents []*bindings.Binding, present string) (forms []edition) {
	for _, parent := range parents {
		if !bindings.IsStaged(parent) {
			continue
		}
		r, _ := bindings.ReadRecord(parent) // one that cannot be read has no Rollout
		if r.Rollout == nil {
			continue
		}
		for _, name := range r.Rollout.InUse() {
			if listed, _ := r.Rollout.Revision(name).Dependency(s.Ref); listed.Digest != "" && listed.Digest != present {
				forms = append(forms, edition{workload: bindings.Ref(parent), revision: name})
			}
		}
	}
	return forms
}

// fixedFields are those that an API server does not let change once immutable is set. A Secret's type never may.
type fixedFields struct {
	Immutable  bool              `json:"immutable"`
	Type       string            `json:"type"`
	Data       map[string]string `json:"data"`
	BinaryData map[string]string `json:"binaryData"`
}

func cannotBecome(had, wanted *render.Manifest) bool {
	var before, after fixedFields
	if json.Unmarshal(had.JSON(), &before) != nil || json.Unmarshal(wanted.JSON(), &after) != nil {
		return false // an override has made one invalid, which the member will say
	}
	return before.Type != after.Type || before.Immutable && !reflect.DeepEqual(before, after)
}
