package revision

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/defaulted"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/interpreter"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/override"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

const (
	deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop, name: web, labels: {tier: front}},
		spec: {replicas: 2, template: {metadata: {}, spec: {containers: [{name: app, image: "app:1"}]}}}}`
	autoscaler = "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {namespace: shop, name: web}, spec: {maxReplicas: 3}}"
)

var key = render.HashKey("key")

// objectOf applies merge patches to a manifest. All are YAML.
func objectOf(t *testing.T, manifest string, patches ...string) *unstructured.Unstructured {
	t.Helper()
	text, err := yaml.YAMLToJSON([]byte(manifest))
	for _, patch := range patches {
		change, patchErr := yaml.YAMLToJSON([]byte(patch))
		merged, mergeErr := jsonpatch.MergePatch(text, change)
		text, err = merged, errors.Join(err, patchErr, mergeErr)
	}
	object := &unstructured.Unstructured{}
	if err = errors.Join(err, object.UnmarshalJSON(text)); err != nil {
		t.Fatal(err)
	}
	return object
}

func rulesOf(object *unstructured.Unstructured) interpreter.Rules {
	kind := model.Kind{GVK: object.GroupVersionKind(), Versions: []string{object.GroupVersionKind().Version}}
	if kind.GVK.Kind == "Deployment" {
		kind.ReplicasPath = []string{"spec", "replicas"}
	}
	return interpreter.Rules{Kind: kind}
}

func contentOf(t *testing.T, object *unstructured.Unstructured, overrides ...string) *Content {
	t.Helper()
	var policies []*override.Policy
	for _, manifest := range overrides {
		p := &override.Policy{}
		if err := yaml.UnmarshalStrict([]byte(manifest), p); err != nil {
			t.Fatal(err)
		}
		policies = append(policies, p)
	}
	workload, err := Capture(object, rulesOf(object), policies, key)
	if err != nil {
		t.Fatal(err)
	}
	return &Content{Workload: workload}
}

func TestWhatIsAnEdit(t *testing.T) {
	for _, c := range []struct {
		manifest, patch string
		isEdit          bool
	}{
		{deployment, "spec: {replicas: 7}", false},
		{deployment, "spec: {paused: true}", false},
		{deployment, "{status: {replicas: 1}, metadata: {generation: 4, resourceVersion: '9'}}", false},
		{deployment, "metadata: {annotations: {tideway.io/replicas: '{}'}, labels: {resourcetemplate.karmada.io/retain-replicas: 'true'}}", false},
		{autoscaler, "spec: {minReplicas: 2, maxReplicas: 9}", false},
		{deployment, "metadata: {labels: {tier: back}}", true},
		{deployment, "spec: {minReadySeconds: 3}", true},
	} {
		before, after := objectOf(t, c.manifest), objectOf(t, c.manifest, c.patch)
		if isEdit := contentOf(t, before).Name(key) != contentOf(t, after).Name(key); isEdit != c.isEdit {
			t.Errorf("%s: it is an edit: %v, want %v", c.patch, isEdit, c.isEdit)
		}
		// All that is no edit reaches a cluster on an earlier revision.
		sent, err := WithCountOf(render.Essence(before), after, rulesOf(after))
		want := map[bool]*unstructured.Unstructured{true: before, false: after}[c.isEdit]
		if diff := cmp.Diff(render.Essence(want), sent); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", c.patch, err, diff)
		}
	}
}

func TestOnlyOverridesThatCanApplyArePartOfARevision(t *testing.T) {
	const (
		forBack = `{metadata: {namespace: shop, name: back}, spec: {overrideRules: [{overriders: {}}],
			resourceSelectors: [{apiVersion: apps/v1, kind: Deployment, labelSelector: {matchLabels: {tier: back}}}]}}`
		relabels = "{metadata: {name: relabel}, spec: {overrideRules: [{overriders: {labelsOverrider: [{operator: replace, value: {tier: back}}]}}]}}"
		enforced = "{metadata: {name: enforced, annotations: {tideway.io/enforced: 'true'}}, spec: {overrideRules: [{overriders: {}}]}}"
	)
	plain := contentOf(t, objectOf(t, deployment))
	for want, overrides := range map[string][]string{
		"": {forBack, enforced},
		"ClusterOverridePolicy relabel, OverridePolicy back": {forBack, relabels},
	} {
		changes := Changes(plain, contentOf(t, objectOf(t, deployment), overrides...), rulesOf(plain.Workload.Template))
		if got := strings.Join(changes, ", "); got != want {
			t.Errorf("the changes are %q, want %q", got, want)
		}
	}
}

func TestANameTellsNothingWithoutTheKey(t *testing.T) {
	content := contentOf(t, objectOf(t, deployment))
	if content.Name(key) == content.Name(render.HashKey("another")) {
		t.Error("the name does not depend on the key")
	}
}

func TestARevisionIsReadAsItWasStored(t *testing.T) {
	object := objectOf(t, deployment)
	defaulted.Note{HubOnly: defaulted.FieldsOf([]defaulted.Path{{"spec", "strategy"}}), ByServer: true}.PutOn(object)
	content := contentOf(t, object)
	data, err := content.Encode()
	if err != nil {
		t.Fatal(err)
	}
	read, err := Decode(data)
	if diff := cmp.Diff(content, read); err != nil || diff != "" {
		t.Fatalf("%v\n%s", err, diff)
	}
	if got := defaulted.Of(read.Workload.Template); got != defaulted.Of(object) {
		t.Errorf("its Note is %+v", got)
	}
	for _, damaged := range [][]byte{{}, []byte("{}"), data[:len(data)/2]} {
		if _, err := Decode(damaged); err == nil {
			t.Errorf("%q is accepted", damaged)
		}
	}
}

func TestARevisionThatFitsNoSecretIsRefused(t *testing.T) {
	noise := make([]byte, 1<<20)
	_, _ = rand.Read(noise) // it never fails
	object := objectOf(t, deployment)
	object.SetAnnotations(map[string]string{"noise": base64.StdEncoding.EncodeToString(noise)})
	if _, err := contentOf(t, object).Encode(); !errors.Is(err, ErrTooLarge) {
		t.Errorf("the error is %v", err)
	}
}
