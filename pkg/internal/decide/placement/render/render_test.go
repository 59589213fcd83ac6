package render

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/podspec"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/mirror"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestPrune(t *testing.T) {
	for _, c := range []struct{ head, template, want string }{
		{"apiVersion: apps/v1, kind: Deployment",
			`metadata: {name: x, uid: u, generation: 3, finalizers: [f], labels: {app: a, karmada.io/managed: "no"},
			 annotations: {tideway.io/replicas: "{}", deployment.kubernetes.io/revision: "2"}},
			 spec: {template: {metadata: {creationTimestamp: null}}}, status: {replicas: 1}`,
			"metadata: {name: x, labels: {app: a}}, spec: {template: {metadata: {}}}"},
		{"apiVersion: v1, kind: Service", "spec: {clusterIP: 10.0.0.1, clusterIPs: [10.0.0.1], type: a}", "spec: {type: a}"},
		{"apiVersion: v1, kind: Service", "spec: {clusterIP: None}", "spec: {clusterIP: None}"},
		{"apiVersion: serving.example/v1, kind: Service", "spec: {clusterIP: a}", "spec: {clusterIP: a}"},
		{"apiVersion: v1, kind: Secret", "type: kubernetes.io/service-account-token, data: {token: a}", "type: kubernetes.io/service-account-token"},
		{"apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole", "metadata: {name: x}, aggregationRule: {}, rules: [{verbs: [get]}]", "metadata: {name: x}, aggregationRule: {}"},
		{"apiVersion: v1, kind: ServiceAccount", "metadata: {name: x}, secrets: [{name: x-token-1}, {name: mine}]", "metadata: {name: x}, secrets: [{name: mine}]"},
		{"apiVersion: batch/v1, kind: Job",
			"spec: {ttlSecondsAfterFinished: 1, selector: {matchLabels: {controller-uid: u}}, template: {metadata: {labels: {app: a, job-name: x, batch.kubernetes.io/controller-uid: u}}}}",
			"spec: {template: {metadata: {labels: {app: a}}}}"},
	} {
		template := build.Object("{" + c.head + ", " + c.template + "}")
		before := template.DeepCopy()
		if diff := cmp.Diff(build.Object("{"+c.head+", "+c.want+"}"), prune(template)) + cmp.Diff(before, template); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.head, diff)
		}
	}
}

func TestHashFollowsWhatTheMemberGets(t *testing.T) {
	hash := func(metadata string, total, share int32, policyID string) Hash {
		template := build.Object("{apiVersion: apps/v1, kind: Deployment, metadata: {" + metadata + "}}")
		if err := unstructured.SetNestedField(template.Object, int64(total), "spec", "replicas"); err != nil {
			t.Fatal(err)
		}
		m, err := Render(Source{Template: template, ReplicasPath: []string{"spec", "replicas"}, Labels: map[string]string{"id": policyID}}, Share{Replicas: &share})
		if err != nil {
			t.Fatal(err)
		}
		if stored := ParseHash(build.Object(string(m.JSON())).GetAnnotations()[HashAnnotation]); stored != m.Hash {
			t.Errorf("the manifest carries %v, not %v", stored, m.Hash)
		}
		return m.Hash
	}
	const retained = `labels: {resourcetemplate.karmada.io/retain-replicas: "true"}`
	base := hash("generation: 1", 6, 2, "a")
	if hash("generation: 2", 7, 2, "a") != base {
		t.Error("another member's share changed the hash")
	}
	if hash("labels: {a: b}", 6, 2, "a").Content == base.Content {
		t.Error("an edit left the content hash")
	}
	if hash("", 6, 3, "a") != base || hash(retained, 6, 3, "a") != hash(retained, 6, 2, "a") {
		t.Error("a count that is compared by value, or is the member's, changed the hash")
	}
	// Members store these, so an upgrade that changed them would rewrite every copy. This is the annotation of format 1.
	if want := ParseHash("3e1c183f1fae8585ceb0.b00623f57d0b70e8a1ec.db4596a8b0f221177bb9"); base != want {
		t.Errorf("the hash is %v, want %v", base, want)
	}
	if other := hash("", 6, 2, "b"); other.Content != base.Content || other.Marks == base.Marks {
		t.Error("a new policy must change the marks alone")
	}
	if hash(retained, 6, 2, "a") != hash(retained, 9, 3, "a") {
		t.Error("a retained count is hashed")
	}
}

func TestTotalsAndRequirements(t *testing.T) {
	job := build.Object(`
		apiVersion: batch/v1
		kind: Job
		spec:
			parallelism: 6
			completions: 4
			template:
				spec:
					nodeSelector: {disk: ssd}
					containers: [{resources: {requests: {cpu: 1}, limits: {cpu: 2, memory: 1Gi}}}, {resources: {requests: {cpu: 500m}}}]`)
	if diff := cmp.Diff(Share{Replicas: new(int32(4)), Completions: new(int32(4))}, Totals(job, nil)); diff != "" {
		t.Error(diff)
	}
	want := build.YAML[workv1alpha2.ReplicaRequirements]("{resourceRequest: {cpu: 1500m, memory: 1Gi}, nodeClaim: {nodeSelector: {disk: ssd}}}")
	if diff := cmp.Diff(&want, podspec.Requirements(podspec.Of(job))); diff != "" {
		t.Error(diff)
	}
	if plain := build.Object("{apiVersion: v1, kind: ConfigMap}"); Totals(plain, nil).Replicas != nil || podspec.Requirements(podspec.Of(plain)) != nil {
		t.Error("a ConfigMap has replicas or requirements")
	}
}

func TestAGateThatAnOverrideAddsKeepsTheCountFromAnApply(t *testing.T) {
	source := Source{Template: build.Object("{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {replicas: 3}}"), ReplicasPath: []string{"spec", "replicas"}}
	for label, gated := range map[string]bool{mirror.HookLabel: true, "unrelated": false} {
		source.Override = func(object *unstructured.Unstructured) error {
			object.SetLabels(map[string]string{label: "true"})
			return nil
		}
		if m, err := Render(source, Share{}); err != nil || m.Gated() != gated || (m.Retained != nil) != gated {
			t.Errorf("with the label %s: got %+v, %v", label, m, err)
		}
	}
}

func TestEveryChangeOfACountMakesAnotherManifest(t *testing.T) {
	for kind, apart := range map[string]bool{"apps/v1, kind: Deployment": true, "apps/v1, kind: StatefulSet": true, "example.com/v1, kind: Widget": false} {
		manifest := func(count int32, guarded bool) *Manifest {
			source := Source{Template: build.Object("{apiVersion: " + kind + ", spec: {replicas: 1}}"), ReplicasPath: []string{"spec", "replicas"}, Guarded: guarded}
			m, err := Render(source, Share{Replicas: &count})
			if err != nil {
				t.Fatal(err)
			}
			return m
		}
		two := manifest(2, false)
		if two.CountApart != apart || !two.Same(manifest(2, false)) || two.Same(manifest(3, false)) || two.Same(manifest(2, true)) {
			t.Errorf("%s: the count is apart: %t, and must make the difference", kind, two.CountApart)
		}
		if !manifest(2, true).Same(manifest(3, true)) {
			t.Errorf("%s: a guarded count makes a difference", kind)
		}
	}
}
