// Package downscale has admission refuse a decrease that would skip a StatefulSet's last-moment call. Its policies belong
// where the pods are, and never on a hub, whose templates take a new count at once.
package downscale

import (
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	admissionv1ac "k8s.io/client-go/applyconfigurations/admissionregistration/v1"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// scope is the StatefulSets that one pair of policies protects. A member that also runs standalone has both pairs.
type scope struct {
	name   string
	labels map[string]string
	// annotation, if it is set, must be on them too.
	annotation string
	advice     string
}

var (
	standalone = scope{
		name:   "prepare-downscale",
		labels: map[string]string{mirror.HookLabel: "true"},
		advice: "have it mirror a ReplicaTemplate and scale that, or size it with a FederatedHPA, a cron rule or a ScalingPlan",
	}
	copies = scope{
		name:       "prepare-downscale-copies",
		labels:     map[string]string{mirror.HookLabel: "true", workv1alpha2.ManagedLabel: "true"},
		annotation: render.HubAnnotation,
		advice:     "scale its template on the hub, or size that with a FederatedHPA",
	}
)

const (
	setResource   = "statefulsets"
	scaleResource = "statefulsets/scale"
)

// policy is an admission policy with its binding.
type policy struct {
	policy  *admissionv1ac.ValidatingAdmissionPolicyApplyConfiguration
	binding *admissionv1ac.ValidatingAdmissionPolicyBindingApplyConfiguration
}

// policies returns one policy for the StatefulSets and one for their scale subresource. They pass what the webhooks prepare.
func (s scope) policies(webhooks []webhook) []policy {
	selector := metav1ac.LabelSelector().WithMatchLabels(s.labels)
	// Tideway lowers a count only after the call, and always in the object itself.
	ours := fmt.Sprintf("request.options.?fieldManager.orValue('') == %q", model.FieldManager)
	unlabelled := fmt.Sprintf("oldObject.metadata.?labels[?%q].orValue('') != 'true'", mirror.HookLabel)
	sets := s.policy(s.name+".tideway.io", setResource, "oldObject", webhooks, ours, unlabelled)
	sets.policy.Spec.MatchConstraints.WithObjectSelector(selector)

	// A Scale has no labels, so the labelled sets of the namespace come in as parameters.
	scales := s.policy(s.name+"-scale.tideway.io", scaleResource, "params", webhooks, "params.metadata.name != request.name")
	scales.policy.Spec.WithParamKind(admissionv1ac.ParamKind().WithAPIVersion("apps/v1").WithKind("StatefulSet"))
	scales.binding.Spec.WithParamRef(admissionv1ac.ParamRef().WithSelector(selector).WithParameterNotFoundAction(admissionv1.AllowAction))
	return []policy{sets, scales}
}

// exemptForeign exempts the StatefulSet in a variable if it has the scope's labels and is not ours, as Karmada's copies do.
func (s scope) exemptForeign(variable string) []string {
	if s.annotation == "" {
		return nil
	}
	return []string{fmt.Sprintf("!%s.metadata.?annotations[?%q].hasValue()", variable, s.annotation)}
}

// refusal is the message for a decrease of one of the scope's StatefulSets.
func (s scope) refusal() string {
	return fmt.Sprintf("this decrease would skip the preparation that the label %s asks for; %s, or install rollout-operator's prepare-downscale webhook; "+
		"to remove pods unprepared, remove the label first", mirror.HookLabel, s.advice)
}

// policy refuses a decrease of a resource, unless one of the exemptions holds or a webhook prepares it. The StatefulSet
// is in the variable.
func (s scope) policy(name, resource, variable string, webhooks []webhook, exemptions ...string) policy {
	allowed := append([]string{"object.spec.?replicas.orValue(0) >= oldObject.spec.?replicas.orValue(0)"}, exemptions...)
	allowed = append(allowed, s.exemptForeign(variable)...)
	allowed = append(allowed, preparedBy(webhooks, resource)...)
	// Where both pairs are installed, either may be the one that answers. So the advice follows from the StatefulSet.
	message := fmt.Sprintf("%s.metadata.?annotations[?%q].hasValue() ? %q : %q", variable, render.HubAnnotation, copies.refusal(), standalone.refusal())
	rule := admissionv1ac.NamedRuleWithOperations().WithAPIGroups("apps").WithAPIVersions("v1").WithResources(resource).WithOperations(admissionv1.Update)
	return policy{
		policy: admissionv1ac.ValidatingAdmissionPolicy(name).WithSpec(admissionv1ac.ValidatingAdmissionPolicySpec().
			WithFailurePolicy(admissionv1.Ignore).
			WithMatchConstraints(admissionv1ac.MatchResources().WithResourceRules(rule)).
			WithValidations(admissionv1ac.Validation().WithExpression(anyOf(allowed)).WithMessageExpression(message))),
		binding: admissionv1ac.ValidatingAdmissionPolicyBinding(name).WithSpec(admissionv1ac.ValidatingAdmissionPolicyBindingSpec().
			WithPolicyName(name).WithValidationActions(admissionv1.Deny)),
	}
}
