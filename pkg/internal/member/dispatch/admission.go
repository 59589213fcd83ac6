package dispatch

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tideway-io/tideway/pkg/internal/kube/templates"
	"github.com/tideway-io/tideway/pkg/internal/kube/watch"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// admissionLife is how long admission is followed after it was first asked about. Starting anew finds the kinds that an
// upgrade of the member has brought, and rights that were granted since.
const admissionLife = 10 * time.Minute

// admissionKinds have the versions in which a member may serve them.
var admissionKinds = map[string][]string{
	"ValidatingWebhookConfiguration": {"v1"}, "MutatingWebhookConfiguration": {"v1"},
	"ValidatingAdmissionPolicy": {"v1", "v1beta1", "v1alpha1"}, "MutatingAdmissionPolicy": {"v1", "v1beta1", "v1alpha1"},
}

// admission follows a member's webhooks and admission policies. A rule for a workload does not see a write to its scale
// subresource, so that may be used only where there is no such rule.
type admission struct {
	expires time.Time
	// watches is nil until all have been started, and for good if the member will not show one of them.
	watches atomic.Pointer[[]*watch.Cache[admissionRules]]
}

// unwatched is true if it is certain that no admission rule sees updates of a resource. It does not wait to find out.
func (s *session) unwatched(resource schema.GroupResource) bool {
	a := s.admission.Load()
	if a == nil || time.Now().After(a.expires) {
		if next := (&admission{expires: time.Now().Add(admissionLife)}); s.admission.CompareAndSwap(a, next) {
			go s.followAdmission(next)
		}
		return false
	}
	watches := a.watches.Load()
	if watches == nil {
		return false
	}
	for _, w := range *watches {
		if synced, err := w.State(); !synced || err != nil {
			return false
		}
		for _, rules := range w.Snapshot() {
			if rules.see(resource) {
				return false
			}
		}
	}
	return true
}

func (s *session) followAdmission(a *admission) {
	ctx, stop := context.WithDeadline(s.ctx, a.expires)
	defer stop()
	var watches []*watch.Cache[admissionRules]
	for kind, versions := range admissionKinds {
		for _, version := range versions {
			found, err := templates.Discover(ctx, s.connection.Typed.Discovery().RESTClient(), schema.GroupVersionKind{Group: admissionv1.GroupName, Version: version, Kind: kind})
			if errors.Is(err, model.ErrNotServed) {
				continue
			} else if err != nil {
				return
			}
			w := watch.New(watch.Options[admissionRules]{
				Name: s.cluster + " " + found.Resource.Resource, Client: s.connection.Dynamic.Resource(found.Resource), Convert: admissionRulesOf,
				OnChange: func(watch.Change[admissionRules]) {}, OnState: func() {},
			})
			w.Start(ctx, s.runtime)
			if w.WaitForSync(ctx, time.Minute) != nil {
				return
			}
			watches = append(watches, w)
			break
		}
	}
	a.watches.Store(&watches)
	<-ctx.Done()
}

// admissionRules are those of one webhook configuration or policy. Its selectors and conditions are taken to match.
type admissionRules []admissionv1.RuleWithOperations

func admissionRulesOf(object *unstructured.Unstructured) *admissionRules {
	var either struct {
		Webhooks []struct {
			Rules admissionRules `json:"rules"`
		} `json:"webhooks"`
		Spec struct {
			MatchConstraints struct {
				ResourceRules admissionRules `json:"resourceRules"`
			} `json:"matchConstraints"`
		} `json:"spec"`
	}
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &either) // the member has checked the types
	rules := either.Spec.MatchConstraints.ResourceRules
	for _, webhook := range either.Webhooks {
		rules = append(rules, webhook.Rules...)
	}
	return &rules
}

// see counts a rule for the scale subresource too, so that none begins to judge a write that it never saw.
func (rules admissionRules) see(resource schema.GroupResource) bool {
	return slices.ContainsFunc(rules, func(rule admissionv1.RuleWithOperations) bool {
		return includes(rule.Operations, admissionv1.Update) && includes(rule.APIGroups, resource.Group) &&
			slices.ContainsFunc(rule.Resources, func(path string) bool {
				name, _, _ := strings.Cut(path, "/")
				return name == "*" || name == resource.Resource
			})
	})
}

func includes[T ~string](list []T, value T) bool {
	return slices.Contains(list, value) || slices.Contains(list, "*")
}
