package downscale

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
)

// webhook has the fields that a mutating and a validating one share.
type webhook = admissionv1.ValidatingWebhook

// preparing returns those of a configuration's webhooks that are rollout-operator's prepare-downscale, by their name or address.
func preparing(object *unstructured.Unstructured) *[]webhook {
	var configuration admissionv1.ValidatingWebhookConfiguration
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &configuration) // the API server has checked the types
	return new(slices.DeleteFunc(configuration.Webhooks, func(w webhook) bool {
		address := ptr.Deref(w.ClientConfig.URL, "")
		if service := w.ClientConfig.Service; service != nil {
			address = ptr.Deref(service.Path, "")
		}
		return !strings.Contains(w.Name, "prepare-downscale") && !strings.Contains(address, "prepare-downscale")
	}))
}

// preparedBy returns, sorted, a CEL expression for each webhook that sees updates of a resource. It holds for the requests
// that the webhook's selectors match.
func preparedBy(webhooks []webhook, resource string) (expressions []string) {
	for _, w := range webhooks {
		if !slices.ContainsFunc(w.Rules, func(rule admissionv1.RuleWithOperations) bool { return sees(rule, resource) }) {
			continue
		}
		terms := slices.Concat(selectorTerms("namespaceObject", w.NamespaceSelector), selectorTerms("oldObject", w.ObjectSelector))
		if len(terms) == 0 {
			return []string{"true"}
		}
		expressions = append(expressions, strings.Join(terms, " && "))
	}
	slices.Sort(expressions)
	return slices.Compact(expressions)
}

func sees(rule admissionv1.RuleWithOperations, resource string) bool {
	patterns := []string{resource, "*/*", "statefulsets/*", "*"}
	if resource == scaleResource {
		patterns = []string{resource, "*/*", "statefulsets/*", "*/scale"}
	}
	return containsAny(rule.Operations, admissionv1.Update, admissionv1.OperationAll) && containsAny(rule.APIGroups, "apps", "*") &&
		containsAny(rule.Resources, patterns...)
}

func containsAny[T comparable](list []T, values ...T) bool {
	return slices.ContainsFunc(list, func(item T) bool { return slices.Contains(values, item) })
}

// selectorTerms returns CEL expressions that all hold if a selector matches the labels of a variable.
func selectorTerms(variable string, selector *metav1.LabelSelector) (terms []string) {
	if selector == nil {
		return nil
	}
	label := func(key string) string { return fmt.Sprintf("%s.metadata.?labels[?%q]", variable, key) }
	// No label has the value "?".
	in := func(key string, values ...string) string {
		return fmt.Sprintf("%s.orValue('?') in ['%s']", label(key), strings.Join(values, "', '"))
	}
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		terms = append(terms, in(key, selector.MatchLabels[key]))
	}
	for _, term := range selector.MatchExpressions {
		switch term.Operator {
		case metav1.LabelSelectorOpIn:
			terms = append(terms, in(term.Key, term.Values...))
		case metav1.LabelSelectorOpNotIn:
			terms = append(terms, "!("+in(term.Key, term.Values...)+")")
		case metav1.LabelSelectorOpExists:
			terms = append(terms, label(term.Key)+".hasValue()")
		case metav1.LabelSelectorOpDoesNotExist:
			terms = append(terms, "!"+label(term.Key)+".hasValue()")
		}
	}
	return terms
}

func anyOf(expressions []string) string { return strings.Join(expressions, " ||\n") }
