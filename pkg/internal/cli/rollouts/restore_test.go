package rollouts

import (
	"testing"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/defaulted"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/interpreter"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestAPatchBackLeavesTheCountTheHubsKeysAndItsDefaultsAlone(t *testing.T) {
	earlier := build.Object(`{apiVersion: example.com/v1, kind: Widget, metadata: {name: one, annotations: {propagationpolicy.karmada.io/name: old}},
		spec: {size: 2, image: "app:1", tier: defaulted}}`)
	defaulted.Note{HubOnly: "spec/tier"}.PutOn(earlier)
	live := build.Object(`{apiVersion: example.com/v1, kind: Widget, spec: {size: 9, image: "app:2", debug: true}, status: {ready: 9},
		metadata: {name: one, resourceVersion: "7", labels: {release: two}, annotations: {propagationpolicy.karmada.io/name: new, tideway.io/replicas: "{}"}}}`)
	rules := interpreter.Rules{Kind: model.Kind{GVK: live.GroupVersionKind(), Custom: true, ReplicasPath: []string{"spec", "size"}}}

	patch, err := restored{earlier: earlier, rules: rules}.patchFor(live)
	if want := `{"metadata":{"labels":{"release":null},"resourceVersion":"7"},"spec":{"debug":null,"image":"app:1"}}`; err != nil || string(patch) != want {
		t.Errorf("the patch is %s (error: %v), want %s", patch, err, want)
	}
}

func TestManagerOf(t *testing.T) {
	for metadata, want := range map[string]string{
		"labels: {app.kubernetes.io/instance: shop}":                                                  "",
		"annotations: {meta.helm.sh/release-name: shop}":                                              "Helm",
		"labels: {kustomize.toolkit.fluxcd.io/name: shop}":                                            "Flux",
		"annotations: {meta.helm.sh/release-name: shop}, labels: {helm.toolkit.fluxcd.io/name: shop}": "Flux",
		"annotations: {argocd.argoproj.io/tracking-id: shop}":                                         "Argo CD",
		"managedFields: [{manager: argocd-controller}]":                                               "Argo CD",
		"ownerReferences: [{kind: ExternalSecret, name: keys, controller: true}]":                     "ExternalSecret keys",
	} {
		if got := managerOf(build.Object("{apiVersion: v1, kind: Secret, metadata: {" + metadata + "}}")); got != want {
			t.Errorf("with %s it is %q, want %q", metadata, got, want)
		}
	}
}
