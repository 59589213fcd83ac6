package builtin

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
)

// rollingLimit reads maxSurge or maxUnavailable.
func rollingLimit(object *apiserver.Object, name string, desired int, roundUp bool) int {
	limit := intstr.FromString("25%")
	switch value := object.Field("spec", "strategy", "rollingUpdate", name).(type) {
	case string:
		limit = intstr.FromString(value)
	case int64:
		limit = intstr.FromInt32(int32(value))
	}
	scaled, _ := intstr.GetScaledValueFromIntOrPercent(&limit, desired, roundUp) // nonsense is none
	return scaled
}

// roll brings interchangeable pods one step nearer to a count of the present revision.
func (c *Cluster) roll(w *workload, desired, surge, unavailable int) {
	// The pods that are not ready go first, and of the others the newest.
	leaving := slices.Clone(w.pods)
	slices.Reverse(leaving)
	slices.SortStableFunc(leaving, func(a, b *pod) int {
		switch {
		case a.ready == b.ready:
			return 0
		case b.ready:
			return -1
		}
		return 1
	})
	for _, p := range leaving {
		spare := !p.ready || w.count(isReady) > desired-unavailable
		if w.isUpdated(p) && w.count(w.isUpdated) > desired || !w.isUpdated(p) && spare {
			c.removePod(w, p)
		}
	}
	for w.count(w.isUpdated) < desired && len(w.pods) < desired+surge {
		c.addPod(w, 0)
	}
}

// syncDeployment also serves a ReplicaSet. No ReplicaSets are made for a Deployment.
func (c *Cluster) syncDeployment(w *workload, object *apiserver.Object) {
	desired := int(object.Int("spec", "replicas"))
	surge, unavailable := rollingLimit(object, "maxSurge", desired, true), rollingLimit(object, "maxUnavailable", desired, false)
	if object.Text("spec", "strategy", "type") == "Recreate" {
		surge, unavailable = 0, desired
	}
	if surge == 0 {
		unavailable = max(unavailable, 1)
	}
	c.roll(w, desired, surge, unavailable)

	ready, updated := w.count(isReady), w.count(w.isUpdated)
	status := map[string]any{"observedGeneration": object.Generation, "replicas": len(w.pods), "readyReplicas": ready, "availableReplicas": ready}
	if w.GroupKind == replicaSetKind {
		status["fullyLabeledReplicas"] = len(w.pods)
		c.setStatus(w.Ref, status)
		return
	}
	available := c.condition(object, "Available", true, "MinimumReplicasAvailable", "Deployment has minimum availability.")
	if ready < desired-unavailable {
		available = c.condition(object, "Available", false, "MinimumReplicasUnavailable", "Deployment does not have minimum availability.")
	}
	if updated == desired && ready == desired && len(w.pods) == desired {
		w.settled = w.revision
	}
	status["updatedReplicas"], status["unavailableReplicas"] = updated, max(0, desired-ready)
	status["conditions"] = []any{available, c.progressing(w, object)}
	c.setStatus(w.Ref, status)
}

func (c *Cluster) progressing(w *workload, object *apiserver.Object) map[string]any {
	replicaSet := `ReplicaSet "` + w.Name + "-" + w.revision.hash + `"`
	deadline := time.Duration(cmp.Or(object.Int("spec", "progressDeadlineSeconds"), 600)) * time.Second
	left := deadline - c.process.Since(w.progressed)
	switch {
	case w.settled == w.revision:
		return c.condition(object, "Progressing", true, "NewReplicaSetAvailable", replicaSet+" has successfully progressed.")
	case left <= 0:
		return c.condition(object, "Progressing", false, "ProgressDeadlineExceeded", replicaSet+" has timed out progressing.")
	}
	c.queue.Add(0, left, w.Ref)
	return c.condition(object, "Progressing", true, "ReplicaSetUpdated", replicaSet+" is progressing.")
}

func (c *Cluster) syncDaemonSet(w *workload, object *apiserver.Object) {
	var desired int
	selector := labels.SelectorFromSet(w.revision.template.Spec.NodeSelector)
	for _, node := range apiserver.FindAll[corev1.Node](c.Server, "") {
		if selector.Matches(labels.Set(node.Labels)) {
			desired++
		}
	}
	c.roll(w, desired, 0, 1)
	ready := w.count(isReady)
	c.setStatus(w.Ref, map[string]any{
		"observedGeneration": object.Generation, "desiredNumberScheduled": desired, "currentNumberScheduled": len(w.pods), "numberMisscheduled": 0,
		"updatedNumberScheduled": w.count(w.isUpdated), "numberReady": ready, "numberAvailable": ready, "numberUnavailable": desired - ready,
	})
}

// syncJob has each pod succeed as soon as it would be ready.
func (c *Cluster) syncJob(w *workload, object *apiserver.Object) {
	if finished := object.Field("status", "conditions") != nil; finished || c.failAtDeadline(w, object) {
		return
	}
	for _, p := range slices.Clone(w.pods) {
		if p.ready {
			w.succeeded++
			c.removePod(w, p)
		}
	}
	parallelism, completions := int(object.Int("spec", "parallelism")), int(object.Int("spec", "completions"))
	if object.Field("spec", "parallelism") == nil {
		parallelism = 1
	}
	if object.Field("spec", "completions") == nil {
		completions = max(parallelism, 1)
	}
	if object.Field("spec", "suspend") == true {
		parallelism = 0
	}
	c.roll(w, max(0, min(parallelism, completions-w.succeeded)), 0, 0)

	status := map[string]any{"active": len(w.pods), "succeeded": w.succeeded, "ready": 0, "startTime": cmp.Or(object.Text("status", "startTime"), c.timestamp())}
	if w.succeeded >= completions {
		const reason, message = "CompletionsReached", "Reached expected number of succeeded pods"
		status["completionTime"] = c.timestamp()
		status["conditions"] = []any{c.condition(object, "SuccessCriteriaMet", true, reason, message), c.condition(object, "Complete", true, reason, message)}
	}
	c.setStatus(w.Ref, status)
}

// failAtDeadline ends a Job that has been active for its activeDeadlineSeconds, and says whether it has.
func (c *Cluster) failAtDeadline(w *workload, job *apiserver.Object) bool {
	deadline := time.Duration(job.Int("spec", "activeDeadlineSeconds")) * time.Second
	if deadline == 0 {
		return false
	}
	startTime := cmp.Or(job.Text("status", "startTime"), c.timestamp())
	started, _ := time.Parse(time.RFC3339, startTime) // it is one of this controller's timestamps
	if left := deadline - c.process.Since(started); left > 0 {
		c.queue.Add(0, left, w.Ref)
		return false
	}
	const reason, message = "DeadlineExceeded", "Job was active longer than specified deadline"
	status := map[string]any{
		"failed": len(w.pods), "succeeded": w.succeeded, "ready": 0, "startTime": startTime,
		"conditions": []any{c.condition(job, "FailureTarget", true, reason, message), c.condition(job, "Failed", true, reason, message)},
	}
	c.roll(w, 0, 0, 0)
	c.setStatus(w.Ref, status)
	return true
}
