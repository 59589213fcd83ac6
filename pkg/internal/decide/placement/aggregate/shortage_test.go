package aggregate

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

func TestWhichCopiesAreShortOfPods(t *testing.T) {
	const deployment, job, widget = "Deployment.apps", "Job.batch", "Widget.example.com"
	for name, test := range map[string]struct {
		kind   string
		count  int32
		status string
		want   bool
	}{
		"all are Ready":                {deployment, 2, "{replicas: 2, updatedReplicas: 2, readyReplicas: 2}", false},
		"one is not":                   {deployment, 2, "{replicas: 2, updatedReplicas: 2, readyReplicas: 1}", true},
		"the old pod serves alone":     {deployment, 1, "{replicas: 2, updatedReplicas: 1, readyReplicas: 1}", true},
		"no new pod can be made":       {deployment, 2, "{replicas: 2, readyReplicas: 2}", true},
		"a paused rollout":             {deployment, 2, "{replicas: 2, readyReplicas: 2, conditions: [{type: Progressing, reason: DeploymentPaused}]}", false},
		"on its way to zero":           {deployment, 0, "{replicas: 2}", false},
		"a partition":                  {"StatefulSet.apps", 2, "{replicas: 2, updatedReplicas: 1, readyReplicas: 2}", false},
		"a daemon that is not Ready":   {"DaemonSet.apps", 0, "{desiredNumberScheduled: 3, updatedNumberScheduled: 3, numberReady: 2}", true},
		"a daemon for no node":         {"DaemonSet.apps", 0, "{}", false},
		"a Job that runs":              {job, 0, "{active: 2, ready: 2}", false},
		"a Job whose pod waits":        {job, 0, "{active: 2, ready: 1}", true},
		"a Job without a pod":          {job, 0, "{}", true},
		"a suspended Job":              {job, 0, `{conditions: [{type: Suspended, status: "True"}]}`, false},
		"a Job that has completed":     {job, 0, `{conditions: [{type: Complete, status: "True"}]}`, false},
		"a Job that has failed":        {job, 0, `{conditions: [{type: Failed, status: "True"}]}`, true},
		"a Pod that has succeeded":     {"Pod", 0, "{phase: Succeeded}", false},
		"a Pod that is pending":        {"Pod", 0, "{phase: Pending}", true},
		"a custom kind without pods":   {widget, 2, "{}", true},
		"a custom kind with its count": {widget, 2, "{size: 2}", false},
		"one that says it is not":      {widget, 2, `{size: 2, conditions: [{type: Ready, status: "False"}]}`, true},
		"a kind without pods":          {"ConfigMap", 0, "{}", false},
	} {
		kind := model.Kind{GVK: schema.ParseGroupKind(test.kind).WithVersion("v1")}
		if test.kind == widget {
			kind.Custom, kind.StatusReplicasPath = true, []string{"status", "size"}
		}
		status, err := yaml.YAMLToJSON([]byte(test.status))
		if err != nil {
			t.Fatal(err)
		}
		if _, got := ShortageOf(kind, Member{Exists: true, Count: &test.count, Status: status}); got != test.want {
			t.Errorf("%s: it is short: %t, want %t", name, got, test.want)
		}
	}
}
