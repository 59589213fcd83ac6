package contract

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
)

func TestAdmissionTakesTheAllowedClustersThatTheHubCanRead(t *testing.T) {
	c := onReal(t)
	annotated := func(name, selector string) *corev1.Namespace {
		return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{policyv1alpha1.AllowedClustersAnnotation: selector}}}
	}
	create := func(selector string) error {
		return c.controller.Create(t.Context(), annotated(c.namespace+"-new", selector), client.DryRunAll)
	}
	c.eventually("the policy is in force", func() bool { return create("") != nil })

	for _, selector := range []string{
		"env=prod", "env==prod", "env != prod", "env=", "env", "! env", "a=,b", " example.com/tier = A_1.b-2 ,\n!x\t", "size>3", "size < 10",
		"region in (eu,us)", "region notin( eu , us ),env=prod", "region in ()", "region in (eu,)", "region in (,eu)", "in in (in)", "a=" + strings.Repeat("x", 63),
		"name in (" + strings.Repeat("member-1,", 2000) + "last)",
		"", " ", ",", "env=prod,", "env: prod", "env prod", "env=prod region=eu", "env=a=b", "=prod", "env=-prod", "!env=prod", "size>big", "*",
		"region in eu", "region in (eu", "regionin (eu)", "region in (eu us)", "a/b/c", "Example.com/a", `{"env":"prod"}`, "a=" + strings.Repeat("x", 64),
	} {
		unreadable := placement.AllowedBy(annotated("any", selector)).Err
		for verb, err := range map[string]error{
			"create": create(selector),
			"update": c.controller.Update(t.Context(), annotated(c.namespace, selector), client.DryRunAll),
		} {
			if (err == nil) != (unreadable == nil) || err != nil && !strings.Contains(err.Error(), "must be a label selector") {
				t.Errorf("%s with %.80q gives %v, and the hub says %v", verb, selector, err, unreadable)
			}
		}
	}
}
