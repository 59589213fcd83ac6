package policy

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestNearMiss(t *testing.T) {
	web := Template{GroupKind: schema.GroupKind{Group: "apps", Kind: "Deployment"}, Versions: []string{"v1"}, Namespace: "shop", Name: "web"}
	selecting := func(apiVersion, kind, name string) *Policy {
		return with(draft("a", "name: "+name, ""), func(p *Policy) {
			p.Spec.ResourceSelectors[0].APIVersion, p.Spec.ResourceSelectors[0].Kind = apiVersion, kind
		})
	}
	inBank := func(p *Policy) { p.Namespace = "bank" }
	for i, c := range []struct {
		policy *Policy
		want   string
	}{
		{draft("a", "name: wed", ""), `resourceSelectors[0] selects the name "wed"`},
		{draft("a", "labelSelector: {matchLabels: {tier: web}}", ""), "resourceSelectors[0] needs the labels tier=web"},
		{draft("A", "namespace: bank", ""), `resourceSelectors[0] selects in the namespace "bank"`},
		{selecting("v1", "Deployment", "web"), `resourceSelectors[0] has the apiVersion "v1", not apps/v1`},
		{selecting("apps/v1", "deployments", ""), `resourceSelectors[0] has the kind "deployments", not Deployment`},
		{selecting("apps/v1", "StatefulSet", "web"), `resourceSelectors[0] has the kind "StatefulSet", not Deployment`},
		{with(draft("a", "name: web", ""), inBank), "it matches, but is in another namespace"},
		{with(draft("a", "", ""), inBank), ""},
		{selecting("apps/v1", "StatefulSet", ""), ""},
		{selecting("v1", "Deployment", "api"), ""},
		{draft("a", "name: web", ""), ""},
		{draft("a", "name: api", ""), ""},
		{draft("a", "name: web-app", ""), `resourceSelectors[0] selects the name "web-app"`},
	} {
		if got := NearMiss(c.policy, web); got != c.want {
			t.Errorf("case %d: got %q, want %q", i, got, c.want)
		}
	}
}
