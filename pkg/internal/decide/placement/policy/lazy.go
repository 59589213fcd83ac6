package policy

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
)

// EditedAtAnnotation on a lazy policy is UID/GENERATION/VERSION: the resource version at which it got its spec. The policy's
// own version cannot say which templates came later, because each write of its status moves that.
const EditedAtAnnotation = "tideway.io/edited-at"

// EditedAt returns the earliest resource version at which a policy shows that it had its spec. An annotation that is about
// an earlier spec, or came with the policy from a backup, does not count.
func EditedAt(p metav1.Object) string {
	if version, found := strings.CutPrefix(p.GetAnnotations()[EditedAtAnnotation], editPrefix(p)); found {
		return version
	}
	return p.GetResourceVersion()
}

// NoteEdit brings EditedAtAnnotation up to date, and says whether it has changed the policy. The result must be stored before
// anything else is written to the policy.
func NoteEdit(p *Policy) bool {
	before := p.Annotations[EditedAtAnnotation]
	if p.Spec.ActivationPreference == policyv1alpha1.LazyActivation {
		metav1.SetMetaDataAnnotation(&p.ObjectMeta, EditedAtAnnotation, editPrefix(p)+EditedAt(p))
	} else {
		delete(p.Annotations, EditedAtAnnotation)
	}
	return p.Annotations[EditedAtAnnotation] != before
}

func editPrefix(p metav1.Object) string { return fmt.Sprintf("%s/%d/", p.GetUID(), p.GetGeneration()) }
