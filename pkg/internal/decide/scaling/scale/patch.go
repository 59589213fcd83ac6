package scale

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// paths says where an object keeps its sizes.
type paths map[replicas.Field][]string

var (
	scalePaths = paths{replicas.Count: {"spec", "replicas"}}
	boundPaths = paths{replicas.Min: {"spec", "minReplicas"}, replicas.Max: {"spec", "maxReplicas"}}
)

func (p paths) read(object *unstructured.Unstructured) replicas.Values {
	values := replicas.Values{}
	for field, path := range p {
		if value, found, _ := unstructured.NestedInt64(object.Object, path...); found {
			values[field] = int32(value)
		}
	}
	return values
}

func (w Workload) paths() paths {
	switch {
	case targets.HasBounds(w.Ref.GroupKind):
		return boundPaths
	case w.Kind.ReplicasPath != nil:
		return paths{replicas.Count: w.Kind.ReplicasPath}
	}
	return nil
}

// CountOfScale reads an answer of /scale, which omits a count of zero.
func CountOfScale(scale *unstructured.Unstructured) int32 {
	return scalePaths.read(scale)[replicas.Count]
}

// Patch is the one write of a target: its sizes together with their record.
type Patch struct {
	// Sizes is empty if only the record or the marks change.
	Sizes replicas.Values
	// Marks hold the record, and what holds and gates note. They are nil for a write to /scale.
	Marks replicas.Marks
	// By names who asked for the base, for the log.
	By string

	target Workload
	// unrecorded is why the history or the savings lack this write.
	unrecorded error
}

func (w Workload) patchFor(decision replicas.Decision, marks replicas.Marks) *Patch {
	patch := &Patch{Sizes: decision.Write, By: "cron rule", target: w}
	if by := decision.Record.By; by != nil {
		patch.By = string(by.Source)
	}
	if w.KeepsRecord() {
		patch.Marks = replicas.Marks{replicas.Annotation: nil}.With(marks)
		if text := decision.Record.String(); text != "" {
			patch.Marks[replicas.Annotation] = &text
		}
	}
	return patch
}

// Subresource is what the Body goes to. It is empty for the object itself.
func (p *Patch) Subresource() []string {
	if p.target.KeepsRecord() {
		return nil
	}
	return []string{"scale"}
}

// Body is a JSON merge patch. One with a record fails if the object has changed since it was read.
func (p *Patch) Body() ([]byte, error) {
	body := &unstructured.Unstructured{Object: map[string]any{}}
	if p.target.KeepsRecord() {
		body = p.Marks.Patch(p.target.Object.GetResourceVersion())
	}
	for field, value := range p.Sizes {
		if err := unstructured.SetNestedField(body.Object, int64(value), p.paths()[field]...); err != nil {
			return nil, err
		}
	}
	return json.Marshal(body.Object)
}

// Check returns an error if the API server's answer lacks a size that was written.
func (p *Patch) Check(written *unstructured.Unstructured) error {
	got := p.paths().read(written)
	for _, field := range slices.Sorted(maps.Keys(p.Sizes)) {
		if got[field] != p.Sizes[field] {
			return fmt.Errorf("%s was set to %d but came back as %d; look for an admission webhook or policy that changes it", field, p.Sizes[field], got[field])
		}
	}
	return nil
}

// Undo returns the Patch that must follow a failed Check, or nil. A record must not claim a firing that did not take effect.
func (p *Patch) Undo(written *unstructured.Unstructured) *Patch {
	if !p.target.KeepsRecord() {
		return nil
	}
	undo := &Patch{Marks: p.Marks.Undo(p.target.Object), target: p.target}
	undo.target.Object = written
	return undo
}

func (p *Patch) paths() paths {
	if p.target.KeepsRecord() {
		return p.target.paths()
	}
	return scalePaths
}
