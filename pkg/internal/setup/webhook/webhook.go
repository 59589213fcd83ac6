// Package webhook refuses, at admission, what CEL cannot judge: schedules, zones, Lua and sums. It fails open: the
// controller gives the same verdict as a condition.
package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	configv1alpha1 "github.com/tideway-io/tideway/apis/config/v1alpha1"
	extensionsv1 "github.com/tideway-io/tideway/apis/extensions/v1"
	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/capacity"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/interpreter"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/rules"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/kube/process"
	"github.com/tideway-io/tideway/pkg/internal/kube/script"
)

const configurationName = "cron-rules.tideway.io"

// Handler answers the API server's reviews. live must not be cached.
func Handler(live client.Reader) http.Handler { return &admission.Webhook{Handler: reviewer{live}} }

// Use has the leader unbind the admission policy that stands in for the webhook's warnings.
func Use(mgr process.Manager) error {
	return process.Persist(mgr, "Cannot unbind the admission policy that the webhook replaces; retrying", func(ctx context.Context) error {
		return unlessForbidden(ctx, remove(ctx, mgr.Uncached(), fallbackName, &admissionv1.ValidatingAdmissionPolicyBinding{}))
	})
}

// DoWithout has the leader remove any earlier registration, and bind that admission policy.
func DoWithout(mgr process.Manager) error {
	return process.Persist(mgr, "Cannot put admission policies in the place of the webhook; retrying", func(ctx context.Context) error {
		live := mgr.Uncached()
		return errors.Join(remove(ctx, live, configurationName, &admissionv1.ValidatingWebhookConfiguration{}), unlessForbidden(ctx, bindFallback(ctx, live)))
	})
}

type reviewer struct{ live client.Reader }

func (r reviewer) Handle(ctx context.Context, request admission.Request) admission.Response {
	var problem string
	switch request.Kind.Group {
	case configv1alpha1.GroupVersion.Group:
		var object interpreter.Customization
		var all configv1alpha1.ResourceInterpreterCustomizationList
		// Like the webhook as a whole, this fails open.
		if json.Unmarshal(request.Object.Raw, &object) == nil && r.live.List(ctx, &all) == nil {
			object.CreationTimestamp = metav1.Time{} // an edit must not displace a script that is in use either
			if problems := interpreter.Check(&object, all.Items, script.Check); len(problems) > 0 {
				problem = problems.ToAggregate().Error()
			}
		}
	case policyv1alpha1.GroupVersion.Group:
		var object policyv1alpha1.FederatedResourceQuota
		if json.Unmarshal(request.Object.Raw, &object) == nil {
			problem = capacity.CheckQuota(object.Spec)
		}
	case scalingv1alpha1.GroupVersion.Group:
		if request.Kind.Kind == scalingv1alpha1.ScalingPlanKind {
			return r.reviewPlan(ctx, request, time.Now())
		}
		if request.Kind.Kind == scalingv1alpha1.ClusterScalingPlanKind {
			return r.reviewClusterPlan(ctx, request, time.Now())
		}
		var calendar scalingv1alpha1.Calendar
		if json.Unmarshal(request.Object.Raw, &calendar) == nil {
			if problems := windows.CheckCalendar(&calendar); len(problems) > 0 {
				problem = problems.ToAggregate().Error()
			}
		}
	default:
		if problem = r.reviewMinimums(ctx, request); problem == "" {
			return reviewRules(request)
		}
	}
	return admission.ValidationResponse(problem == "", problem)
}

func reviewRules(request admission.Request) admission.Response {
	object, err1 := decode(request.Kind.Kind, request.Object.Raw)
	old, err2 := decode(request.Kind.Kind, request.OldObject.Raw)
	if err := errors.Join(err1, err2); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if len(object.Spec.Rules) > len(old.Spec.Rules) {
		// Only the size matters here, which does not depend on what is stored.
		starts, _ := rules.UpdateStarts(object, nil, time.Time{}, time.Now())
		if tooLarge := rules.CheckSize(object, starts); tooLarge != nil {
			return admission.Denied(tooLarge.Error())
		}
	}
	// A bad rule that got in earlier must not block the edit of another, or its own suspension.
	identity := func(rule autoscalingv1alpha1.CronFederatedHPARule) [3]string {
		if rules.IsCronHPA(object) {
			rule.Name = "" // it is made up from the rule's place
		}
		return [3]string{rule.Name, rule.Schedule, ptr.Deref(rule.TimeZone, "")}
	}
	stored := sets.New[[3]string]()
	for _, rule := range old.Spec.Rules {
		stored.Insert(identity(rule))
	}
	var problems field.ErrorList
	for i, rule := range object.Spec.Rules {
		if stored.Has(identity(rule)) || len(problems) == rules.MostProblems {
			continue
		}
		if problem := rules.Check(object, i); problem != nil {
			problems = append(problems, problem)
		}
	}
	if len(problems) > 0 {
		return admission.Denied(problems.ToAggregate().Error())
	}
	return admission.Allowed("")
}

// decode returns an object without rules if there is no text.
func decode(kind string, text []byte) (*autoscalingv1alpha1.CronFederatedHPA, error) {
	var object autoscalingv1alpha1.CronFederatedHPA
	if text == nil {
		return &object, nil
	}
	if kind != extensionsv1.CronHPAKind {
		return &object, json.Unmarshal(text, &object)
	}
	var tke extensionsv1.CronHPA
	err := json.Unmarshal(text, &tke)
	return rules.FromCronHPA(&tke, ""), err
}
