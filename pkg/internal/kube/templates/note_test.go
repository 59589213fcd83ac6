package templates

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/defaulted"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

var deployments = model.Kind{ReplicasPath: []string{"spec", "replicas"}}

// applied is a Deployment as an API server has it after kubectl apply.
const applied = `{apiVersion: apps/v1, kind: Deployment,
metadata: {name: web, namespace: shop, uid: u, resourceVersion: "7", generation: 1, labels: {app: web}, annotations: {
	kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"labels":{"app":"web"},"name":"web"},
	"spec":{"replicas":3,"selector":{"matchLabels":{"app":"web"}},"template":{"metadata":{"labels":{"app":"web"}},
	"spec":{"containers":[{"image":"web:1","name":"web","ports":[{"containerPort":80}],"resources":{"requests":{"cpu":"100m"}}}]}}}}'},
	managedFields: [{manager: kubectl-client-side-apply, operation: Update, apiVersion: apps/v1, fieldsType: FieldsV1, fieldsV1: {
		"f:metadata": {"f:annotations": {.: {}, "f:kubectl.kubernetes.io/last-applied-configuration": {}}, "f:labels": {.: {}, "f:app": {}}},
		"f:spec": {"f:progressDeadlineSeconds": {}, "f:replicas": {}, "f:revisionHistoryLimit": {}, "f:selector": {},
			"f:strategy": {"f:rollingUpdate": {.: {}, "f:maxSurge": {}, "f:maxUnavailable": {}}, "f:type": {}},
			"f:template": {"f:metadata": {"f:labels": {.: {}, "f:app": {}}}, "f:spec": {
				"f:containers": {'k:{"name":"web"}': {.: {}, "f:image": {}, "f:imagePullPolicy": {}, "f:name": {},
					"f:ports": {.: {}, 'k:{"containerPort":80,"protocol":"TCP"}': {.: {}, "f:containerPort": {}, "f:protocol": {}}},
					"f:resources": {.: {}, "f:requests": {.: {}, "f:cpu": {}}}, "f:terminationMessagePath": {}, "f:terminationMessagePolicy": {}}},
				"f:dnsPolicy": {}, "f:restartPolicy": {}, "f:schedulerName": {}, "f:securityContext": {}, "f:terminationGracePeriodSeconds": {}}}}}},
		{manager: tideway, operation: Update, subresource: status, apiVersion: apps/v1, fieldsV1: {"f:status": {"f:replicas": {}}}}]},
spec: {replicas: 3, progressDeadlineSeconds: 600, revisionHistoryLimit: 10, selector: {matchLabels: {app: web}},
	strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}},
	template: {metadata: {labels: {app: web}}, spec: {
		containers: [{name: web, image: "web:1", imagePullPolicy: IfNotPresent, ports: [{containerPort: 80, protocol: TCP}],
			resources: {requests: {cpu: 100m}}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File}],
		dnsPolicy: ClusterFirst, restartPolicy: Always, schedulerName: default-scheduler, securityContext: {}, terminationGracePeriodSeconds: 30}}},
status: {replicas: 3}}`

// edited takes pairs of an old and a new text.
func edited(pairs ...string) *unstructured.Unstructured {
	return build.Object(strings.NewReplacer(pairs...).Replace(applied))
}

func withManager(operation, fields string) []string {
	return []string{"managedFields: [", "managedFields: [{manager: other, operation: " + operation + ", apiVersion: apps/v1, fieldsV1: {" + fields + "}}, "}
}

var scaled = append(withManager("Update", `"f:metadata": {"f:annotations": {"f:tideway.io/replicas": {}}}, "f:spec": {"f:replicas": {}}`),
	"spec: {replicas: 3", "spec: {replicas: 9", `"f:replicas": {}, "f:rev`, `"f:rev`, "annotations: {\n", "annotations: {tideway.io/replicas: a,\n")

func TestAScaledObjectCostsAlmostNothingForItsNote(t *testing.T) {
	allocations := func(work func(*unstructured.Unstructured)) float64 {
		object := edited(scaled...)
		return testing.AllocsPerRun(10, func() { work(object.DeepCopy()) })
	}
	earlier := pack(nil, deployments, edited(), nil)
	without := allocations(func(object *unstructured.Unstructured) {
		object.SetManagedFields(nil)
		_, _ = json.Marshal(object.Object)
	})
	if with := allocations(func(object *unstructured.Unstructured) { pack(nil, deployments, object, earlier) }); with > without+20 {
		t.Errorf("it takes %v allocations, and %v without a note", with, without)
	}
}

func TestANoteIsWorkedOutAgainOnlyIfItMayHaveChanged(t *testing.T) {
	for name, c := range map[string]struct {
		edit   []string
		reused bool
	}{
		"the status":                     {[]string{"status: {replicas: 3}", "status: {replicas: 4}"}, true},
		"the count":                      {scaled, true},
		"a label":                        {[]string{"generation: 1, labels: {app: web}", "labels: {app: shop}"}, true},
		"an applier of only a label":     {withManager("Apply", `"f:metadata": {"f:labels": {"f:app": {}}}`), true},
		"an applier that names a value":  {withManager("Apply", `"f:spec": {"f:revisionHistoryLimit": {}}`), false},
		"a manifest that names a value":  {[]string{`"replicas":3,`, `"replicas":3,"revisionHistoryLimit":10,`}, false},
		"a field that nobody owns":       {[]string{"dnsPolicy: ClusterFirst", "dnsPolicy: ClusterFirst, hostUsers: true"}, false},
		"an item in front":               {[]string{"containers: [{name", "containers: [{name: first}, {name"}, false},
		"another way of writing":         {[]string{"kubectl-client-side-apply", "helm"}, false},
		"a writer in another version":    {[]string{"Update, apiVersion: apps/v1", "Update, apiVersion: apps/v2"}, false},
		"managedFields that were erased": {[]string{"managedFields:", "erased:"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			first := pack(nil, deployments, edited(), nil)
			next, fresh := pack(nil, deployments, edited(c.edit...), first), Trim(deployments, edited(c.edit...))
			if diff := cmp.Diff(fresh, next.object()); diff != "" {
				t.Errorf("(-without the earlier version +with it):\n%s", diff)
			}
			if reused := next.basis == first.basis; reused != c.reused {
				t.Errorf("the note was reused: %v", reused)
			}
			if same := defaulted.Of(fresh).Optional == first.note.Value().Optional; same != c.reused {
				t.Errorf("the note names the same fields: %v", same)
			}
		})
	}
}

// BenchmarkEvent decodes and caches a Deployment.
func BenchmarkEvent(b *testing.B) {
	text, err := json.Marshal(edited(scaled...).Object)
	if err != nil {
		b.Fatal(err)
	}
	for name, earlier := range map[string]*packed{"new": nil, "scaled": pack(nil, deployments, edited(), nil)} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				object := &unstructured.Unstructured{}
				if err := json.Unmarshal(text, &object.Object); err != nil {
					b.Fatal(err)
				}
				pack(nil, deployments, object, earlier)
			}
		})
	}
}
