// Package bindings lets one implementation serve ResourceBindings and ClusterResourceBindings.
package bindings

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// AffinityAnnotation on a binding is the term of clusterAffinities in use.
const AffinityAnnotation = "tideway.io/affinity"

// DepartingAnnotation on a binding lists the clusters that were dropped and may still hold a copy.
const DepartingAnnotation = "tideway.io/departing"

// CausesAnnotation goes with DepartingAnnotation, and names the annotation that has the causes. Format 1 has departures
// without either, so this tells those from departures whose record someone has removed.
const CausesAnnotation = "tideway.io/causes-in"

// ContentAnnotation on a binding is the hash of the template's content, so that an edit gives it a new generation.
const ContentAnnotation = "tideway.io/template-hash"

// SharesAnnotation on a binding is spec.clusters in short, for kubectl's table.
const SharesAnnotation = "tideway.io/shares"

// PlacedMessage is all that a Scheduled condition says of a placement that nothing qualifies.
const PlacedMessage = "the template is placed"

// InheritedAnnotation is on a binding whose clusters Karmada chose. It is InheritedNew until the hub has taken them up,
// and then the fingerprint of what they stand for.
const (
	InheritedAnnotation = "tideway.io/inherited"
	InheritedNew        = "new"
)

// IsStaged says whether a binding's policy has named a rollout strategy. It spares a look at the record.
func IsStaged(b *Binding) bool {
	return b != nil && b.Annotations[rolloutv1alpha1.StrategyAnnotation] != ""
}

// Departing reads DepartingAnnotation.
func Departing(b *Binding) []string {
	return strings.FieldsFunc(b.Annotations[DepartingAnnotation], func(r rune) bool { return r == ',' })
}

// Binding is a binding of either scope: without a namespace it is a ClusterResourceBinding.
type Binding = workv1alpha2.ResourceBinding

// Scoped is a binding as the type of its own scope: a *ResourceBinding or a *ClusterResourceBinding.
type Scoped interface {
	metav1.Object
	runtime.Object
}

// Object returns the same memory as the type that a client needs.
func Object(b *Binding) Scoped {
	if b.Namespace == "" {
		return (*workv1alpha2.ClusterResourceBinding)(b)
	}
	return b
}

// From is the reverse of Object.
func From(object Scoped) *Binding {
	if clusterWide, ok := object.(*workv1alpha2.ClusterResourceBinding); ok {
		return (*Binding)(clusterWide)
	}
	return object.(*Binding)
}

// Ref names a binding's template. It is in the binding's own namespace, whatever spec.resource says.
func Ref(b *Binding) model.Ref {
	return model.NewRef(b.Spec.Resource.APIVersion, b.Spec.Resource.Kind, b.Namespace, b.Spec.Resource.Name)
}

// About refers to a binding in an Event.
func About(b *Binding) corev1.ObjectReference {
	if b.Namespace == "" {
		return model.About(workv1alpha2.GroupVersion.WithKind("ClusterResourceBinding"), b)
	}
	return model.About(workv1alpha2.GroupVersion.WithKind("ResourceBinding"), b)
}

// Finalizer keeps a binding until its copies have gone.
func Finalizer(b *Binding) string {
	if b.Namespace == "" {
		return workv1alpha2.ClusterResourceBindingFinalizer
	}
	return workv1alpha2.ResourceBindingFinalizer
}

// IDLabel is the key under which a binding and its copies have its permanent ID.
func IDLabel(b *Binding) string {
	if b.Namespace == "" {
		return workv1alpha2.ClusterResourceBindingIDLabel
	}
	return workv1alpha2.ResourceBindingIDLabel
}

// AppliedPlacement is the placement that last succeeded, or nil.
func AppliedPlacement(b *Binding) *policyv1alpha1.Placement {
	var applied *policyv1alpha1.Placement
	text, err := decompress(b.Annotations[workv1alpha2.AppliedPlacementAnnotation])
	if err != nil || json.Unmarshal([]byte(text), &applied) != nil {
		return nil
	}
	return applied
}

// EncodePlacement is the value of the annotation that AppliedPlacement reads.
func EncodePlacement(applied *policyv1alpha1.Placement) string {
	text, _ := json.Marshal(applied) // it was decoded from JSON
	return compressIfOver(longestPlainPlacement, string(text))
}

const temporarySuffix = "-tmp"

// TemporaryName is that of the binding which holds a template's record while its usual binding is deleted and made again.
func TemporaryName(ref model.Ref) string {
	names := Names(ref)
	return names[len(names)-1] + temporarySuffix
}

// IsTemporary says whether a binding has its template's TemporaryName.
func IsTemporary(b *Binding) bool {
	return strings.HasSuffix(b.Name, temporarySuffix) && b.Name == TemporaryName(Ref(b))
}

// Find returns a template's binding, by a function that returns the one of a name, or nil. If there is none, or only a
// temporary one, it also returns the name that a new one should have.
func Find(ref model.Ref, get func(name string) (*Binding, error)) (*Binding, string, error) {
	var free string
	for _, name := range Names(ref) {
		b, err := get(name)
		if err != nil || b != nil && Ref(b) == ref {
			return b, "", err
		}
		if b == nil && free == "" {
			free = name
		}
	}
	if free == "" {
		return nil, "", fmt.Errorf("the bindings %v are for other objects; delete the last", Names(ref))
	}
	temporary, err := get(TemporaryName(ref))
	if temporary == nil || Ref(temporary) != ref {
		return nil, free, err
	}
	return temporary, free, nil
}

// Names are Karmada's name for a binding, if it is a valid one, and then one that no other template shares.
func Names(ref model.Ref) []string {
	plain := strings.ToLower(strings.ReplaceAll(ref.Name+"-"+ref.GroupKind.Kind, ":", "."))
	readable := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, plain)
	sum := sha256.Sum256([]byte(ref.GroupKind.String() + "/" + ref.Name))
	unique := strings.TrimLeft(fmt.Sprintf("%.200s-%x", readable, sum[:6]), "-")
	if len(validation.IsDNS1123Subdomain(plain)) > 0 {
		return []string{unique}
	}
	return []string{plain, unique}
}
