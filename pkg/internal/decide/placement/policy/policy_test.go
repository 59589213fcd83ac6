package policy

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

// draft is a policy in shop, or a cluster-wide one if its name is in capitals.
func draft(name, selector, rest string) *Policy {
	p := new(build.YAML[Policy]("spec: {resourceSelectors: [{apiVersion: apps/v1, kind: Deployment, " + selector + "}], " + rest + "}"))
	if p.Name = name; name >= "a" {
		p.Namespace = "shop"
	}
	return p
}

func with(p *Policy, change func(*Policy)) *Policy {
	change(p)
	return p
}

func TestChoose(t *testing.T) {
	web := Template{
		GroupKind: schema.GroupKind{Group: "apps", Kind: "Deployment"}, Versions: []string{"v2", "v1"},
		Namespace: "shop", Name: "web", Labels: map[string]string{"tier": "front"},
	}
	const named, labelled, preempts = "name: web", "labelSelector: {matchLabels: {tier: front}}", "preemption: Always, "
	const otherLabel, typo = "labelSelector: {matchLabels: {tier: back}}", "labelSelector: {matchExpressions: [{key: tier, operator: Is}]}"
	for name, c := range map[string]struct {
		holder *Policy
		others []*Policy
		want   string
	}{
		"nothing selects it":            {others: []*Policy{draft("a", "name: api", ""), draft("b", otherLabel, ""), draft("C", "namespace: bank", "")}},
		"not from another namespace":    {others: []*Policy{with(draft("a", "", ""), func(p *Policy) { p.Namespace = "bank" })}},
		"not an unserved version":       {others: []*Policy{with(draft("a", "", ""), func(p *Policy) { p.Spec.ResourceSelectors[0].APIVersion = "apps/v9" })}},
		"a name ignores labels":         {others: []*Policy{draft("a", named+", "+otherLabel, "")}, want: "a"},
		"namespaced beats any priority": {others: []*Policy{draft("A", named, "priority: 9"), draft("b", "", "priority: -1")}, want: "b"},
		"priority beats closeness":      {others: []*Policy{draft("a", named, ""), draft("b", "", "priority: 1")}, want: "b"},
		"a name beats labels":           {others: []*Policy{draft("a", labelled, ""), draft("b", named, "")}, want: "b"},
		"labels beat the kind":          {others: []*Policy{draft("a", "", ""), draft("b", labelled, "")}, want: "b"},
		"then the smaller name":         {others: []*Policy{draft("a", "", ""), draft("b", "", "")}, want: "a"},

		"a claim sticks":               {holder: draft("A", "", ""), others: []*Policy{draft("b", named, "priority: 9")}, want: "A"},
		"a relabelled template moves":  {holder: draft("a", otherLabel, ""), others: []*Policy{draft("B", "", "")}, want: "B"},
		"a typo moves nothing":         {holder: draft("a", typo, ""), others: []*Policy{draft("B", "", "")}, want: "a"},
		"a terminating policy lets go": {holder: with(draft("a", "", ""), func(p *Policy) { p.DeletionTimestamp = &metav1.Time{} })},

		"a higher priority preempts":       {holder: draft("a", "", ""), others: []*Policy{draft("b", named, preempts+"priority: 1")}, want: "b"},
		"an equal one does not":            {holder: draft("b", "", ""), others: []*Policy{draft("a", named, preempts)}, want: "b"},
		"namespaced preempts cluster-wide": {holder: draft("A", "", "priority: 9"), others: []*Policy{draft("b", named, preempts)}, want: "b"},
		"never the other way round":        {holder: draft("a", "", ""), others: []*Policy{draft("B", named, preempts+"priority: 9")}, want: "a"},
	} {
		t.Run(name, func(t *testing.T) {
			policies := c.others
			if c.holder != nil {
				policies = append(policies, c.holder)
			}
			for range 2 {
				if got := ClaimBy(Choose(web, ClaimBy(c.holder), policies)).Policy.Name; got != c.want {
					t.Errorf("got %q, want %q", got, c.want)
				}
				slices.Reverse(policies)
			}
		})
	}
}

func TestMarkLeavesOneClaim(t *testing.T) {
	object := &metav1.ObjectMeta{Labels: map[string]string{"app": "web"}}
	for _, claim := range []Claim{ClaimBy(draft("a", "", "")), ClaimBy(draft("B", "", "")), {}} {
		claim.Mark(object)
		if got := ClaimOn(object); got != claim {
			t.Errorf("read %+v after marking %+v", got, claim)
		}
	}
	if diff := cmp.Diff(map[string]string{"app": "web"}, object.Labels); diff != "" || len(object.Annotations) > 0 {
		t.Errorf("left behind: %v %s", object.Annotations, diff)
	}
}

func TestSkip(t *testing.T) {
	skip, err := NewSkip([]string{"kube-.*"}, "v1/Secret,Pod; batch;apps/v1beta1")
	if err != nil {
		t.Fatal(err)
	}
	for want, cases := range map[bool][][4]string{
		true: {
			{"", "Secret", "shop"}, {"batch", "Job", "shop"}, {"", "Event", "shop"}, {"work.karmada.io", "Work", "shop"},
			{"", "ConfigMap", "kube-public"}, {"", "ConfigMap", "karmada-es-a"}, {"", "Namespace", "", "tideway-system"},
			{"scaling.tideway.io", "ScalingPin", "shop"}, {"scaling.tideway.io", "ScalingFreeze", "shop"}, {"scaling.tideway.io", "ClusterScalingFreeze"},
		},
		false: {{"", "ConfigMap", "my-kube-x"}, {"apps", "Deployment", "default"}, {"", "Namespace", "", "shop"}},
	} {
		for _, c := range cases {
			if skip.Template(Template{GroupKind: schema.GroupKind{Group: c[0], Kind: c[1]}, Versions: []string{"v1"}, Namespace: c[2], Name: c[3]}) != want {
				t.Errorf("%q: skipped should be %v", c, want)
			}
		}
	}
	for _, apis := range []string{"a/b/c/d", "apps//Deployment", "v1/Pod/x"} {
		if _, err := NewSkip(nil, apis); err == nil {
			t.Errorf("%q was accepted", apis)
		}
	}
}
