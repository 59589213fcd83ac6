package render

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/defaulted"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func cached(manifest string) *unstructured.Unstructured {
	object := build.Object(manifest)
	defaulted.Record(object, model.Kind{})
	return object
}

func TestWhatNowStaysOnTheHubIsNoEdit(t *testing.T) {
	// The first port was picked by the hub, and the second too, before the user's manifest came to name it.
	service := cached(`{apiVersion: v1, kind: Service, metadata: {name: web,
		annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec": {"ports": [{"port": 80}, {"port": 81, "nodePort": 31001}]}}'},
		managedFields: [{manager: kubectl-client-side-apply, operation: Update, apiVersion: v1, fieldsV1: {"f:spec": {"f:healthCheckNodePort": {}, "f:ports": {
			'k:{"port":80}': {"f:port": {}}, 'k:{"port":81}': {"f:port": {}}}}}}]},
		spec: {clusterIP: 192.0.2.1, ipFamilies: [IPv4], ipFamilyPolicy: SingleStack, healthCheckNodePort: 31002, ports: [{port: 80, nodePort: 31000}, {port: 81, nodePort: 31001}]}}`)
	set := cached(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: web, annotations: {deprecated.daemonset.template.generation: "2"}}}`)
	for template, c := range map[*unstructured.Unstructured]struct{ hashed, sent string }{
		service: {
			`{"apiVersion":"v1","kind":"Service","metadata":{"name":"web"},"spec":{"ipFamilies":["IPv4"],"ipFamilyPolicy":"SingleStack","ports":[{"port":80},{"port":81}]}}`,
			`{"apiVersion":"v1","kind":"Service","metadata":{"name":"web"},"spec":{"ports":[{"port":80},{"nodePort":31001,"port":81}]}}`,
		},
		set: {
			`{"apiVersion":"apps/v1","kind":"DaemonSet","metadata":{"annotations":{"deprecated.daemonset.template.generation":"2"},"name":"web"}}`,
			`{"apiVersion":"apps/v1","kind":"DaemonSet","metadata":{"name":"web"}}`,
		},
	} {
		if ContentHash(template) != digest([]byte(c.hashed)) {
			t.Errorf("the stored hash of the %s is no longer that of %s", template.GetKind(), c.hashed)
		}
		if m, err := Render(Source{Template: template, PickedNodePorts: "31000,31001"}, Share{}); err != nil || m.Hash.Content != digest([]byte(c.sent)) {
			t.Errorf("members get %s, %v; want %s", m.JSON(), err, c.sent)
		}
	}
}

func TestOnlyAnEditThatTheBindingHasSeenPinsANodePort(t *testing.T) {
	pinned := cached(`{apiVersion: v1, kind: Service, metadata: {name: web,
		annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec": {"ports": [{"port": 80, "nodePort": 31000}]}}'},
		managedFields: [{manager: kubectl-client-side-apply, operation: Update, apiVersion: v1, fieldsV1: {"f:spec": {"f:ports": {'k:{"port":80}': {"f:port": {}}}}}}]},
		spec: {ports: [{port: 80, nodePort: 31000}]}}`)
	for name, c := range map[string]struct {
		stored string
		sent   bool
	}{
		"a binding of the previous release": {"", false},
		"one that saw the hub pick it":      {"31000", true},
	} {
		picked := defaulted.Picked(pinned, defaulted.Picked(pinned, c.stored, true), true)
		m, err := Render(Source{Template: pinned, PickedNodePorts: picked}, Share{})
		if err != nil || strings.Contains(string(m.JSON()), "31000") != c.sent {
			t.Errorf("%s: members get %s, %v", name, m.JSON(), err)
		}
	}
}

func TestOverridesAndDefaults(t *testing.T) {
	template := build.Object("{apiVersion: test.example/v1, kind: Gate, spec: {tier: gold, size: 3, rules: [{weight: 1}]}}")
	template.SetName("one")
	defaulted.Note{HubOnly: "spec/rules/0/weight spec/size spec/tier"}.PutOn(template)
	edit := func(change func(spec map[string]any)) Hooks {
		return Hooks{Override: func(object *unstructured.Unstructured) error {
			change(object.Object["spec"].(map[string]any))
			return nil
		}}
	}
	for name, c := range map[string]struct {
		hooks Hooks
		want  defaulted.Fields
	}{
		"none":           {Hooks{}, "spec/rules/0/weight spec/size spec/tier"},
		"another value":  {edit(func(spec map[string]any) { spec["tier"] = "silver" }), "spec/rules/0/weight spec/size"},
		"the same value": {edit(func(spec map[string]any) { spec["tier"] = "gold" }), "spec/rules/0/weight spec/size"},
		"an item in front": {
			edit(func(spec map[string]any) {
				spec["rules"] = append([]any{map[string]any{"weight": int64(1)}}, spec["rules"].([]any)...)
			}),
			"spec/rules/1/weight spec/size spec/tier",
		},
		"a count that only a script knows": {Hooks{Revise: func(object map[string]any, _ int32) (map[string]any, error) { return object, nil }}, "spec/tier"},
	} {
		if m, err := Render(Source{Template: template, Hooks: c.hooks}, Share{}); err != nil || m.HubOnly != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, m.HubOnly, err, c.want)
		}
	}
}

func TestPullSecretsOfACopyWithoutARecord(t *testing.T) {
	account := func(names string) *unstructured.Unstructured {
		object := build.Object("{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}")
		if names != "" {
			setPullSecrets(object, strings.Fields(names))
		}
		return object
	}
	for name, c := range map[string]struct{ applied, present, wanted, want, record string }{
		"unchanged":              {"a", "a theirs", "a", "a theirs", "a"},
		"replaced meanwhile":     {"a b", "a b theirs", "c", "c theirs", "c"},
		"the last one removed":   {"a", "a theirs", "", "theirs", ""},
		"the member's was first": {"", "theirs", "theirs", "theirs", ""},
		"reordered":              {"a", "theirs a", "a", "a theirs", "a"},
	} {
		hash, _ := digestWithout(account(c.applied), nil)
		live := account(c.present)
		live.SetAnnotations(map[string]string{HashAnnotation: hash + ".marks"})
		m, err := Render(Source{Template: account(c.wanted)}, Share{})
		if err != nil {
			t.Fatal(err)
		}
		got, err := m.Merge(build.Object(string(m.JSON())), live)
		if err != nil {
			t.Fatal(err)
		}
		want := []string{c.want, pullSecretsRecord(strings.Fields(c.record))}
		if diff := cmp.Diff(want, []string{strings.Join(pullSecretsOf(got), " "), got.GetAnnotations()[PullSecretsAnnotation]}); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
