package webhook

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/tideway-io/tideway/pkg/internal/model/build"
	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
)

func TestAClusterScalingPlanIsReviewedAsAPlan(t *testing.T) {
	const (
		staging = "namespaceSelector: {matchLabels: {env: staging}}, "
		sale    = `{name: sale, from: "2127-01-05T00:00:00Z", until: "2127-01-06T00:00:00Z", minReplicas: 80}`
		day     = `{name: day, start: "0 8 * * *", duration: 10h, minReplicas: 10}`
		mistake = staging + "windows: [{name: w, start: dawn, duration: 1h}]"
	)
	shop := build.YAML[corev1.Namespace]("{metadata: {name: shop, labels: {env: staging}}}")
	r := reviewer{fake.NewClientBuilder().WithScheme(scheme.New()).WithObjects(&shop, planOf("api", "name: api", "windows: ["+day+"]")).Build()}
	encode := func(spec string) []byte {
		text, _ := build.Object(`{apiVersion: scaling.tideway.io/v1alpha1, kind: ClusterScalingPlan, metadata: {name: hours},
			spec: {targets: [{apiVersion: apps/v1, kind: Deployment, selector: {}}], ` + spec + "}}").MarshalJSON()
		return text
	}
	for name, c := range map[string]struct{ old, spec, refusal, warning string }{
		"a sound one":           {spec: staging + "windows: [" + sale + "]"},
		"an overridden one-off": {spec: staging + "windows: [" + sale + "," + day + "]", warning: "window sale of ClusterScalingPlan hours"},
		"no namespace matches":  {spec: "namespaceSelector: {matchLabels: {env: stagin}}, windows: [" + day + "]", warning: "matches no namespace"},
		"a bad selector":        {spec: "namespaceSelector: {matchExpressions: [{key: env, operator: Is}]}, windows: [" + day + "]", refusal: "spec.namespaceSelector"},
		"a mistake":             {spec: mistake, refusal: "spec.windows[0].start"},
		"its suspension":        {old: mistake, spec: "suspend: true, " + mistake},
	} {
		t.Run(name, func(t *testing.T) {
			var request admission.Request
			request.Kind.Group, request.Kind.Kind = "scaling.tideway.io", "ClusterScalingPlan"
			request.Object.Raw = encode(c.spec)
			if c.old != "" {
				request.OldObject.Raw = encode(c.old)
			}
			response := r.Handle(t.Context(), request)
			if response.Allowed != (c.refusal == "") || !strings.Contains(response.Result.Message, c.refusal) {
				t.Errorf("allowed is %t, with the message %q", response.Allowed, response.Result.Message)
			}
			if got := strings.Join(response.Warnings, "\n"); !strings.Contains(got, c.warning) || (got == "") != (c.warning == "") {
				t.Errorf("the warnings are %q, want %q", got, c.warning)
			}
		})
	}
}
