package cause

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/aggregate"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

var (
	noon = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	// oneUnready has made its only pod, and oneMissing has not.
	oneUnready = Short{UID: "copy", Shortage: aggregate.Shortage{Wanted: 1, Made: 1}}
	oneMissing = Short{UID: "copy", Shortage: aggregate.Shortage{Wanted: 1}}
)

const (
	app      = `restartPolicy: Always, nodeName: n1, containers: [{name: app, image: "app:1"}]`
	probed   = `restartPolicy: Always, containers: [{name: app, readinessProbe: {httpGet: {port: 80, path: "/?token=hidden"}, periodSeconds: 10, failureThreshold: 3}}]`
	running  = `state: {running: {startedAt: $NOON}}`
	exited   = `{terminated: {exitCode: 3, reason: Error, message: "password=hidden", finishedAt: $NOON}}`
	crashing = "CrashLoopBackOff: container app exits with code 3"
	unpulled = "ImagePullBackOff: the image app:1 cannot be pulled"
)

// podOf was made at noon.
func podOf(name, spec, status string) corev1.Pod {
	text := "{metadata: {name: " + name + ", creationTimestamp: $NOON}, spec: {" + spec + "}, status: {" + status + "}}"
	return build.YAML[corev1.Pod](strings.ReplaceAll(text, "$NOON", `"`+noon.Format(time.RFC3339)+`"`))
}

func container(phase, fields string) string {
	return "phase: " + phase + ", containerStatuses: [{name: app, " + fields + "}]"
}

func waiting(reason, message string) string {
	return "state: {waiting: {reason: " + reason + ", message: '" + message + "'}}"
}

func unschedulable(message string) string {
	return `phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: '` + message + "'}]"
}

func textOf(q Inquiry) string {
	if q.Cause == nil {
		return ""
	}
	return Text(*q.Cause)
}

func TestWhatOnePodShows(t *testing.T) {
	const readyContainers = `phase: Running, conditions: [{type: Ready, status: "False", lastTransitionTime: $NOON}, {type: ContainersReady, status: "True"}]`
	const withInit = app + ", initContainers: [{name: setup}]"
	for name, test := range map[string]struct {
		spec, status string
		after        time.Duration
		want         string
	}{
		"no room":                    {app, unschedulable("3 Insufficient cpu"), 0, "Unschedulable: 3 Insufficient cpu"},
		"a pull that has failed":     {app, container("Pending", waiting("ErrImagePull", "rpc error")), 0, unpulled},
		"a pull that backs off":      {app, container("Pending", waiting("ImagePullBackOff", "Back-off")), 0, unpulled},
		"a crash that backs off":     {app, container("Running", waiting("CrashLoopBackOff", "back-off 40s")+", lastState: "+exited), time.Hour, crashing},
		"a crash just now":           {app, container("Running", "state: "+exited), 0, crashing},
		"a run between two crashes":  {probed, container("Running", running+", lastState: "+exited), time.Minute, crashing},
		"a crash long ago":           {probed, container("Running", running+", lastState: "+exited), time.Hour, "Unhealthy: container app fails its readiness probe (HTTP on port 80)"},
		"too little memory":          {app, container("Running", "state: {terminated: {exitCode: 137, reason: OOMKilled}}"), 0, "CrashLoopBackOff: container app exits with code 137 (OOMKilled)"},
		"a pod that runs once":       {"restartPolicy: Never, containers: [{name: app}]", container("Failed", "state: "+exited), 0, "Error: container app exits with code 3"},
		"a probe that has time left": {probed, container("Running", running), 29 * time.Second, ""},
		"a slow startup probe": {
			"containers: [{name: app, startupProbe: {exec: {command: [hidden]}, periodSeconds: 10, failureThreshold: 30}}]", container("Running", running), 4 * time.Minute, "",
		},
		"a Secret that is missing":  {app, container("Pending", waiting("CreateContainerConfigError", `secret "db" not found`)), 0, `CreateContainerConfigError: container app: secret "db" not found`},
		"a runtime's own message":   {app, container("Pending", waiting("CreateContainerError", "PASSWORD=hidden")), 0, "CreateContainerError: container app cannot be started"},
		"a container being made":    {app, container("Pending", waiting("ContainerCreating", "")), 29 * time.Second, ""},
		"a pod that never starts":   {app, "phase: Pending", time.Minute, "Pending: the pod has a node, which has not started it"},
		"a scheduler that is gone":  {"containers: [{name: app}]", "phase: Pending", time.Minute, "Pending: no scheduler has looked at the pod"},
		"a silent node":             {app, readyContainers, 0, "NodeNotReady: node n1 is not Ready"},
		"a readiness gate":          {app + ", readinessGates: [{conditionType: lb}]", readyContainers, time.Minute, "ReadinessGatesNotReady: the readiness gate lb is not True"},
		"an init container's crash": {withInit, container("Pending", waiting("PodInitializing", "")) + ", initContainerStatuses: [{name: setup, state: " + exited + "}]", 0, "CrashLoopBackOff: container setup exits with code 3"},
		"an init container's end":   {withInit, "phase: Pending, initContainerStatuses: [{name: setup, state: {terminated: {exitCode: 0}}}]", 0, ""},
		"a pod that is Ready":       {app, `phase: Running, conditions: [{type: Ready, status: "True"}]`, time.Hour, ""},
	} {
		t.Run(name, func(t *testing.T) {
			q := Inquiry{}.Follow(oneUnready, noon).Answer(Evidence{Pods: []corev1.Pod{podOf("a", test.spec, test.status)}}, noon.Add(test.after))
			if got := textOf(q); got != test.want {
				t.Errorf("got  %q\nwant %q", got, test.want)
			}
		})
	}
}

func TestWhatExplainsMissingPods(t *testing.T) {
	refusals := []corev1.Event{{Message: "earlier"}, {Message: "exceeded quota", LastTimestamp: metav1.NewTime(noon)}}
	starts := []corev1.Pod{podOf("a", app, "phase: Pending")}
	const noPods = "NoPods: its controller in the member has not made the pods that it asks for"
	for name, test := range map[string]struct {
		stated   model.Reason
		evidence Evidence
		after    time.Duration
		want     string
	}{
		"the copy's own condition":        {stated: "FailedCreate", want: "FailedCreate: it says"},
		"the latest Event":                {evidence: Evidence{Refusals: refusals}, after: grace, want: "FailedCreate: exceeded quota"},
		"no Event while a pod starts":     {evidence: Evidence{Refusals: refusals, Pods: starts}, after: grace},
		"nothing, at first":               {after: grace},
		"nothing, for long":               {after: time.Minute, want: noPods},
		"a wait between two pods":         {evidence: Evidence{MinReady: time.Minute}, after: time.Minute},
		"a Job that is to run none":       {evidence: Evidence{Idle: true}, after: time.Hour},
		"a deadline alone":                {stated: "ProgressDeadlineExceeded", evidence: Evidence{Pods: starts}, want: "ProgressDeadlineExceeded: it says"},
		"a pod says more than a deadline": {stated: "ProgressDeadlineExceeded", evidence: Evidence{Pods: starts}, after: time.Hour, want: "Pending: the pod has a node, which has not started it"},
	} {
		t.Run(name, func(t *testing.T) {
			short := oneMissing
			if test.stated != "" {
				short.Stated = model.Wait{Reason: test.stated, Message: "it says"}
			}
			if got := textOf(Inquiry{}.Follow(short, noon).Answer(test.evidence, noon.Add(test.after))); got != test.want {
				t.Errorf("got  %q\nwant %q", got, test.want)
			}
		})
	}
}

func TestACauseStaysWhileItHolds(t *testing.T) {
	crashed := podOf("a", app, container("Running", "state: "+exited))
	unpulledPod := podOf("b", app, container("Pending", waiting("ErrImagePull", "")))
	refusal := func(pod string) Evidence {
		return Evidence{Refusals: []corev1.Event{{Message: `pods "` + pod + `" is forbidden: exceeded quota`}}}
	}
	pods := func(pods ...corev1.Pod) Evidence { return Evidence{Pods: pods} }
	for name, test := range map[string]struct {
		first, second Evidence
		stays         bool
	}{
		"another pod fails too":        {pods(unpulledPod), pods(crashed, unpulledPod), true},
		"the scheduler counts anew":    {pods(podOf("a", app, unschedulable("0/3 nodes"))), pods(podOf("a", app, unschedulable("0/12 nodes"))), true},
		"another pod is refused":       {refusal("job-abc"), refusal("job-xyz"), true},
		"it lacks something else":      {pods(podOf("a", app, unschedulable("Insufficient cpu"))), pods(podOf("a", app, unschedulable("Insufficient memory"))), false},
		"its pod has gone":             {pods(unpulledPod), pods(crashed), false},
		"a failure beats a slow start": {pods(podOf("c", app, "phase: Pending")), pods(podOf("c", app, "phase: Pending"), crashed), false},
	} {
		t.Run(name, func(t *testing.T) {
			first := Inquiry{}.Follow(oneMissing, noon).Answer(test.first, noon.Add(time.Minute))
			restarted := oneMissing
			restarted.Stored = first.Cause
			later := noon.Add(time.Hour)
			for _, q := range []Inquiry{first, Inquiry{}.Follow(restarted, later)} {
				second := q.Answer(test.second, later).Cause
				if first.Cause == nil || second == nil || cmp.Equal(first.Cause, second) != test.stays || !second.Since.Time.Equal(noon) {
					t.Errorf("%+v became %+v", first.Cause, second)
				}
			}
		})
	}
}

func TestAMembersWordsFitTheSchema(t *testing.T) {
	pod := podOf("a", app, unschedulable(""))
	pod.Status.Conditions[0].Reason, pod.Status.Conditions[0].Message = strings.Repeat("R", 100), "\x1b"+strings.Repeat("é", 1000)
	want := &workv1alpha2.Cause{Reason: strings.Repeat("R", 64), Message: " " + strings.Repeat("é", 255), Pod: "a", Since: metav1.NewTime(noon)}
	if diff := cmp.Diff(want, Inquiry{}.Follow(oneUnready, noon).Answer(Evidence{Pods: []corev1.Pod{pod}}, noon).Cause); diff != "" {
		t.Error(diff)
	}
}
