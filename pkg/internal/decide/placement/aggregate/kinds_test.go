package aggregate

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

// reporting is members a, b and so on with these statuses. One without any is silent.
func reporting(statuses ...string) Input {
	in := Input{Placed: true, Divided: true, Now: time.Date(2027, 1, 1, 9, 0, 0, 0, time.UTC)}
	for i, text := range statuses {
		m := Member{Name: string(rune('a' + i)), Desired: 1, Silent: text == "", Exists: text != "", Current: text != "", Generation: 1}
		if text != "" {
			m.Status, _ = yaml.YAMLToJSON([]byte("{" + text + "}"))
		}
		in.Members = append(in.Members, m)
	}
	return in
}

func TestStatusAndHealthByKind(t *testing.T) {
	at := func(hour int) string { return fmt.Sprintf(`"2027-01-01T%02d:00:00Z"`, hour) }
	ended := func(kind, reason, message string) string {
		return fmt.Sprintf(`{type: %s, status: "True", reason: %s, message: %q, lastProbeTime: %s, lastTransitionTime: %[4]s}`, kind, reason, message, at(9))
	}
	complete := func(hour int) string {
		return fmt.Sprintf(`succeeded: 2, startTime: %s, completionTime: %s, conditions: [{type: Complete, status: "True"}]`, at(hour), at(hour+1))
	}
	const job, balancer = "apiVersion: batch/v1, kind: Job", "apiVersion: v1, kind: Service, spec: {type: LoadBalancer}"
	for name, c := range map[string]struct {
		template string
		members  []string
		// healthy is the verdict on the first member.
		want    string
		healthy bool
	}{
		"a ReplicaSet": {"apiVersion: apps/v1, kind: ReplicaSet, metadata: {generation: 4}",
			[]string{"observedGeneration: 1, replicas: 1, readyReplicas: 1", "observedGeneration: 1, replicas: 1"}, "observedGeneration: 4, replicas: 2, readyReplicas: 1", false},
		"a DaemonSet that one has not seen": {"apiVersion: apps/v1, kind: DaemonSet, metadata: {generation: 4}",
			[]string{"observedGeneration: 1, desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 2", "desiredNumberScheduled: 1"},
			"currentNumberScheduled: 0, numberMisscheduled: 0, numberReady: 0, desiredNumberScheduled: 3, updatedNumberScheduled: 2, numberAvailable: 2", true},
		"a Job with a silent member": {job + ", status: {succeeded: 3}", []string{complete(1), ""}, "succeeded: 3", true},
		"a complete Job": {job, []string{complete(3), complete(1)}, fmt.Sprintf("succeeded: 4, startTime: %s, completionTime: %s, conditions: [%s, %s]", at(1), at(4),
			ended("SuccessCriteriaMet", "CompletionsReached", "every member has reached its completions"), ended("Complete", "Completed", "every member has completed")), true},
		"a failed Job": {job, []string{`failed: 1, startTime: ` + at(1) + `, conditions: [{type: Failed, status: "True", message: boom}]`, "active: 1"},
			fmt.Sprintf("failed: 1, startTime: %s, conditions: [%s, %s]", at(1), ended("FailureTarget", "JobFailed", "a: boom"), ended("Failed", "JobFailed", "a: boom")), false},
		"which stays so": {job + ", status: {conditions: [" + ended("Failed", "JobFailed", "x") + "]}", []string{complete(1)}, "conditions: [" + ended("Failed", "JobFailed", "x") + "]", true},
		"a CronJob": {"apiVersion: batch/v1, kind: CronJob", []string{"active: [{name: x}], lastScheduleTime: " + at(2), "active: [{name: z}], lastScheduleTime: " + at(1)},
			"active: [{name: x}, {name: z}], lastScheduleTime: " + at(2), true},
		"a load balancer": {balancer, []string{"loadBalancer: {}", "loadBalancer: {ingress: [{ip: 192.0.2.1}, {hostname: z}]}", "loadBalancer: {ingress: [{hostname: z}, {hostname: b}]}"},
			"loadBalancer: {ingress: [{hostname: b}, {hostname: z}, {ip: 192.0.2.1, ipMode: VIP}]}", false},
		"another Service": {"apiVersion: v1, kind: Service", []string{"loadBalancer: {ingress: [{hostname: z}]}"}, "loadBalancer: {}", true},
		"a Pod": {"apiVersion: v1, kind: Pod", []string{"phase: Succeeded", "phase: Running"},
			`phase: Running, conditions: [{type: Ready, status: "False", lastProbeTime: null, lastTransitionTime: null}]`, true},
		"a volume":                  {"apiVersion: v1, kind: PersistentVolume", []string{"phase: Released", "phase: Bound"}, "phase: Bound", true},
		"a claim with a silent one": {"apiVersion: v1, kind: PersistentVolumeClaim", []string{"phase: Bound", ""}, "phase: Pending", true},
		"a claim that is lost":      {"apiVersion: v1, kind: PersistentVolumeClaim", []string{"phase: Pending", "phase: Lost"}, "phase: Lost", false},
		"a claim with no member":    {"apiVersion: v1, kind: PersistentVolumeClaim", nil, "phase: Pending", false},
		"a budget": {"apiVersion: policy/v1, kind: PodDisruptionBudget", []string{"currentHealthy: 1, desiredHealthy: 2, disruptedPods: {p: " + at(1) + "}", "currentHealthy: 2, expectedPods: 2"},
			"currentHealthy: 3, desiredHealthy: 2, expectedPods: 2, disruptionsAllowed: 0, disruptedPods: {a/p: " + at(1) + "}", false},
		"an autoscaler": {"apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler", []string{"currentReplicas: 1, desiredReplicas: 2", "desiredReplicas: 3"},
			"currentReplicas: 1, desiredReplicas: 5, currentMetrics: null", true},
		"a scalable kind": {"apiVersion: example.com/v1, kind: Widget, status: {mine: 1}", []string{"size: 1, pods: a=b", "size: 2", ""}, "mine: 1, size: 3, pods: a=b", true},
	} {
		template, in := build.Object("{"+c.template+"}"), reporting(c.members...)
		result, err := Status(template, model.Kind{GVK: template.GroupVersionKind(), StatusReplicasPath: []string{"status", "size"}, SelectorPath: []string{"status", "pods"}}, in)
		if err != nil {
			t.Fatal(name, err)
		}
		got, _ := json.Marshal(result.After)
		if diff := cmp.Diff(build.Object("{"+c.want+"}"), build.Object(string(got))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if len(in.Members) > 0 && Healthy(template, in.Members[0]) != c.healthy {
			t.Errorf("%s: the first member's health is not %v", name, c.healthy)
		}
	}
}

func TestItem(t *testing.T) {
	deployment := schema.GroupKind{Group: "apps", Kind: "Deployment"}
	const want = `{"availableReplicas":1,"generation":1,"observedGeneration":1,"readyReplicas":1,"replicas":2,"resourceTemplateGeneration":7,"updatedReplicas":2}`
	if got := Item(deployment, member(2, 2, 1).with("conditions: []"), 7); string(got) != want {
		t.Errorf("got %s", got)
	}
	if got := Item(deployment, silent, 7); got != nil {
		t.Errorf("a silent member has %s", got)
	}
}
