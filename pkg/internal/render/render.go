// Package render turns a template into the manifest that one member should hold. It is pure.
package render

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/policy"
)

// Our own annotations on a member's copy.
const (
	// HubAnnotation holds the identity of the hub that manages the copy.
	HubAnnotation = "tideway.io/hub"
	// HashAnnotation holds the Hash of the manifest that was applied.
	HashAnnotation = "tideway.io/hash"
	// MembershipAnnotation, on a Namespace, holds the UID of the Cluster. One that joins again has another.
	MembershipAnnotation = "tideway.io/membership"
)

// MarkLabels and MarkAnnotations are the keys that the hub adds to a copy. They must not be modified.
var (
	MarkLabels = append([]string{
		workv1alpha2.ManagedLabel, workv1alpha2.ResourceBindingIDLabel, workv1alpha2.ClusterResourceBindingIDLabel,
	}, policy.ClaimLabels...)
	MarkAnnotations = append([]string{
		HubAnnotation, HashAnnotation, MembershipAnnotation, workv1alpha2.TemplateUIDAnnotation, workv1alpha2.ConflictResolutionAnnotation,
		workv1alpha2.ManagedLabelsAnnotation, workv1alpha2.ManagedAnnotationsAnnotation, workv1alpha2.ClusterResourceBindingNameAnnotation,
		workv1alpha2.ResourceBindingNamespaceAnnotation, workv1alpha2.ResourceBindingNameAnnotation,
	}, policy.ClaimAnnotations...)
)

// Hash identifies a manifest. It does not depend on the template's generation, so a member whose share did not
// change needs no write.
type Hash struct {
	// Content covers what the user wrote, with the member's share. A copy with the same is current.
	Content string
	// Marks covers what the hub added.
	Marks string
}

// ParseHash reads the value of HashAnnotation.
func ParseHash(text string) Hash {
	content, marks, _ := strings.Cut(text, ".")
	return Hash{content, marks}
}

func (h Hash) String() string { return h.Content + "." + h.Marks }

// Manifest is an object, ready to apply. It is immutable.
type Manifest struct {
	JSON []byte
	Hash Hash
	// Overwrite allows adopting an object that the hub does not manage.
	Overwrite bool
	// Retained is the path of a replica count that an apply leaves as it is, once the copy exists.
	Retained []string
}

// Source is a template and what the hub says about it.
type Source struct {
	Template *unstructured.Unstructured
	// ReplicasPath is where the kind keeps its count, if it has one.
	ReplicasPath []string
	// Hub is the hub's identity.
	Hub string
	// Labels and Annotations tie the copy to its policy and binding.
	Labels, Annotations map[string]string
	// Overwrite is the policy's conflict resolution, which the template's annotation beats.
	Overwrite bool
	// Guarded treats the count as retained, for a workload whose holds and gates have it written separately.
	Guarded bool
}

// Share is what differs between members. Nil leaves the template's value.
type Share struct{ Replicas, Completions *int32 }

// Render does not modify the template.
func Render(source Source, share Share) (*Manifest, error) {
	object := prune(source.Template)
	m := &Manifest{Overwrite: source.Overwrite}
	switch source.Template.GetAnnotations()[workv1alpha2.ConflictResolutionAnnotation] {
	case "overwrite":
		m.Overwrite = true
	case "abort":
		m.Overwrite = false
	}
	if source.Guarded || Retains(object) {
		m.Retained = source.ReplicasPath
	}

	if err := share.set(object, source.ReplicasPath); err != nil {
		return nil, fmt.Errorf("setting the member's share: %w", err)
	}
	hashed := object
	if m.Retained != nil {
		hashed = object.DeepCopy()
		unstructured.RemoveNestedField(hashed.Object, m.Retained...)
	}
	content, err := json.Marshal(hashed.Object)
	if err != nil {
		return nil, err
	}

	labels, annotations := source.marks(m.Overwrite)
	m.Hash = Hash{Content: digest(content), Marks: digest(fmt.Append(nil, labels, annotations))}
	annotations[HashAnnotation] = m.Hash.String()
	maps.Copy(labels, object.GetLabels())
	maps.Copy(annotations, object.GetAnnotations())
	annotations[workv1alpha2.ManagedLabelsAnnotation], annotations[workv1alpha2.ManagedAnnotationsAnnotation] = keyList(labels), ""
	annotations[workv1alpha2.ManagedAnnotationsAnnotation] = keyList(annotations)
	object.SetLabels(labels)
	object.SetAnnotations(annotations)
	m.JSON, err = json.Marshal(object.Object)
	return m, err
}

// ContentHash changes when a user edits the template in a way that members would see.
func ContentHash(template *unstructured.Unstructured) string {
	content, _ := json.Marshal(prune(template).Object) // it was decoded from JSON
	return digest(content)
}

func (s Source) marks(overwrite bool) (labels, annotations map[string]string) {
	labels = map[string]string{workv1alpha2.ManagedLabel: "true"}
	annotations = map[string]string{
		HubAnnotation: s.Hub, workv1alpha2.TemplateUIDAnnotation: string(s.Template.GetUID()), workv1alpha2.ConflictResolutionAnnotation: "abort",
	}
	if overwrite {
		annotations[workv1alpha2.ConflictResolutionAnnotation] = "overwrite"
	}
	maps.Copy(labels, s.Labels)
	maps.Copy(annotations, s.Annotations)
	return labels, annotations
}

func keyList(m map[string]string) string { return strings.Join(slices.Sorted(maps.Keys(m)), ",") }

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:10])
}
