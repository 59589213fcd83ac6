package downscale

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestWhatAWebhookPrepares(t *testing.T) {
	const named, shop = "name: prepare-downscale-shop.example.com, ", "namespaceObject.metadata.?labels[?\"name\"].orValue('?') in ['shop']"
	rule := func(resources string) string {
		return "rules: [{apiGroups: [apps], operations: [UPDATE], resources: [" + resources + "]}]"
	}
	both, always := rule("statefulsets, statefulsets/scale"), []string{"true"}
	for name, c := range map[string]struct {
		webhook      string
		sets, scales []string
	}{
		"another webhook":       {"name: no-downscale.example.com, " + both, nil, nil},
		"by its name":           {named + both, always, always},
		"by its Service's path": {"name: a.b.c, clientConfig: {service: {path: /admission/prepare-downscale}}, " + both, always, always},
		"by its URL":            {`name: a.b.c, clientConfig: {url: "https://operator.example/prepare-downscale"}, ` + both, always, always},
		"a star is no scale":    {named + rule(`"*"`), always, nil},
		"the scale alone":       {named + rule(`"*/scale"`), nil, always},
		"another kind":          {named + rule("deployments"), nil, nil},
		"one namespace":         {named + "namespaceSelector: {matchLabels: {name: shop}}, " + both, []string{shop}, []string{shop}},
		"expressions": {
			named + rule("statefulsets") + `, namespaceSelector: {matchExpressions: [{key: name, operator: In, values: [shop]}]},
				objectSelector: {matchExpressions: [{key: a, operator: NotIn, values: [b, c]}, {key: d, operator: Exists}, {key: e, operator: DoesNotExist}]}`,
			[]string{shop + ` && !(oldObject.metadata.?labels[?"a"].orValue('?') in ['b', 'c']) && oldObject.metadata.?labels[?"d"].hasValue() && !oldObject.metadata.?labels[?"e"].hasValue()`}, nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			webhooks := *preparing(build.Object("{webhooks: [{" + c.webhook + "}]}"))
			if diff := cmp.Diff(c.sets, preparedBy(webhooks, setResource)) + cmp.Diff(c.scales, preparedBy(webhooks, scaleResource)); diff != "" {
				t.Error(diff)
			}
		})
	}
}
