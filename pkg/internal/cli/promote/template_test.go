package promote

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"
)

func parse(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestTemplateIsNotTiedToItsCluster(t *testing.T) {
	for live, want := range map[string]string{
		`{apiVersion: v1, kind: PersistentVolumeClaim, spec: {volumeName: pv-1, storageClassName: fast}, status: {phase: Bound}, metadata: {name: a, uid: u,
		  finalizers: [f], annotations: {pv.kubernetes.io/bind-completed: "yes", volume.kubernetes.io/storage-provisioner: csi, team: shop}}}`: `{
		  apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a, annotations: {team: shop}}, spec: {storageClassName: fast}}`,
		`{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {nodeName: one, hostname: h}}`: `{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {hostname: h}}`,
	} {
		spaces := strings.NewReplacer("\t", "").Replace
		if diff := cmp.Diff(parse(t, spaces(want)), templateOf(parse(t, spaces(live)))); diff != "" {
			t.Error(diff)
		}
	}
}

func TestPolicyNamesAreValidAndDistinct(t *testing.T) {
	seen := map[string]bool{}
	for _, name := range []string{"system:reader", "system-reader", ":", strings.Repeat("a", 252) + "b", strings.Repeat("a", 253)} {
		for _, apiVersion := range []string{"a.example/v1", "b.example/v1"} {
			got := policyName(parse(t, `{kind: Role, apiVersion: `+apiVersion+`, metadata: {name: "`+name+`"}}`))
			if problems := validation.IsDNS1123Label(got); len(problems) > 0 || seen[got] {
				t.Errorf("the policy of %s is %q, which is taken or has the problems %v", name, got, problems)
			}
			seen[got] = true
		}
	}
}
