package policy

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
)

func enforced(p *Policy) *Policy {
	p.Annotations = map[string]string{policyv1alpha1.EnforcedAnnotation: "true"}
	return p
}

func deploymentIn(namespace string, labels map[string]string) Template {
	return Template{GroupKind: schema.GroupKind{Group: "apps", Kind: "Deployment"}, Versions: []string{"v1"}, Namespace: namespace, Name: "web", Labels: labels}
}

func TestChooseEnforced(t *testing.T) {
	const named, preempts, typo = "name: web", "preemption: Always, priority: 9", "labelSelector: {matchExpressions: [{key: tier, operator: Is}]}"
	for name, c := range map[string]struct {
		holder *Policy
		others []*Policy
		want   string
	}{
		"it beats a namespaced policy":       {others: []*Policy{enforced(draft("A", "", "")), draft("b", named, preempts)}, want: "A"},
		"and a cluster-wide one":             {others: []*Policy{enforced(draft("B", "", "")), draft("A", named, preempts)}, want: "B"},
		"it takes over without preemption":   {holder: draft("b", named, "priority: 9"), others: []*Policy{enforced(draft("A", "", ""))}, want: "A"},
		"also from an invalid policy":        {holder: draft("b", typo, ""), others: []*Policy{enforced(draft("A", "", ""))}, want: "A"},
		"it cannot be preempted":             {holder: enforced(draft("A", "", "")), others: []*Policy{draft("b", named, preempts)}, want: "A"},
		"not even while it is invalid":       {holder: enforced(draft("A", typo, "")), others: []*Policy{draft("b", named, preempts), enforced(draft("C", "", ""))}, want: "A"},
		"a claim does not pick among them":   {holder: enforced(draft("A", "", "")), others: []*Policy{enforced(draft("B", named, ""))}, want: "B"},
		"it takes only what it selects":      {holder: draft("b", "", ""), others: []*Policy{enforced(draft("A", "name: api", ""))}, want: "b"},
		"a namespaced policy cannot have it": {holder: draft("A", "", ""), others: []*Policy{enforced(draft("b", named, ""))}, want: "A"},
	} {
		t.Run(name, func(t *testing.T) {
			policies := c.others
			if c.holder != nil {
				policies = append(policies, c.holder)
			}
			for range 2 {
				if got := ClaimBy(Choose(deploymentIn("shop", nil), ClaimBy(c.holder), policies)).Policy.Name; got != c.want {
					t.Errorf("got %q, want %q", got, c.want)
				}
				slices.Reverse(policies)
			}
		})
	}
}

func TestEligible(t *testing.T) {
	hidden := map[string]string{policyv1alpha1.ClaimedByLabel: "me"}
	for name, c := range map[string]struct {
		template   Template
		propagated bool
		holder     string
		want       []string
	}{
		"all for an ordinary object":          {deploymentIn("shop", nil), false, "a", []string{"a", "B", "C"}},
		"the label keeps it on the hub":       {deploymentIn("shop", hidden), false, "B", nil},
		"but does not free a propagated one":  {deploymentIn("shop", hidden), true, "a", []string{"C"}},
		"nor one that a cluster policy has":   {deploymentIn("shop", hidden), true, "B", []string{"B", "C"}},
		"nothing reaches a skipped namespace": {deploymentIn("kube-system", hidden), true, "B", nil},
	} {
		var got []string
		for _, p := range DefaultSkip().Eligible(c.template, c.propagated, ClaimBy(draft(c.holder, "", "")), []*Policy{draft("a", "", ""), draft("B", "", ""), enforced(draft("C", "", ""))}) {
			got = append(got, p.Name)
		}
		if diff := cmp.Diff(c.want, got); diff != "" || len(hidden) != 1 {
			t.Errorf("%s: labels %v, %s", name, hidden, diff)
		}
	}
}

func TestMayFollow(t *testing.T) {
	namespaced, clusterWide, strict := draft("a", "", ""), draft("B", "", ""), enforced(draft("C", "", ""))
	for name, c := range map[string]struct {
		own, workload *Policy
		want          bool
	}{
		"without a policy of its own":       {nil, namespaced, true},
		"under an ordinary policy":          {clusterWide, namespaced, true},
		"enforced, to a tenant's clusters":  {strict, namespaced, false},
		"enforced, after a lost policy":     {strict, nil, false},
		"enforced, to the cluster policy's": {strict, clusterWide, true},
	} {
		if got := MayFollow(c.own, ClaimBy(c.workload)); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
