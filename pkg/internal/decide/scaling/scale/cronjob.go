package scale

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Suspension suspends a CronJob for a sleep, or resumes it afterwards.
type Suspension struct {
	// Plan is the one that sleeps. It is empty to resume.
	Plan string
	// Event follows the write.
	Event model.Event

	resourceVersion string
}

// DecideCronJob is the whole decision for a CronJob, which has no count. It returns nil if nothing needs writing. One that
// somebody else has suspended is never resumed.
func DecideCronJob(job *unstructured.Unstructured, plans []windows.Plan, standalone bool) *Suspension {
	if job == nil || IsCopy(job, standalone) {
		return nil
	}
	window := windows.Resolve(plans, job).Fleet()
	suspended, _, _ := unstructured.NestedBool(job.Object, "spec", "suspend")
	about, version := model.About(job.GroupVersionKind(), job), job.GetResourceVersion()
	switch {
	case window.Sleep && !suspended:
		return &Suspension{Plan: window.Plan, Event: model.Normal("WindowApplied", "suspended by "+window.Source(), about), resourceVersion: version}
	case !window.Sleep && job.GetAnnotations()[windows.SuspendedAnnotation] != "":
		return &Suspension{Event: model.Normal("WindowApplied", "resumed, since no window sleeps", about), resourceVersion: version}
	}
	return nil
}

// Body is a JSON merge patch, which fails if the CronJob has changed since it was read.
func (s *Suspension) Body() ([]byte, error) {
	marks := replicas.Marks{windows.SuspendedAnnotation: nil}
	if s.Plan != "" {
		marks[windows.SuspendedAnnotation] = &s.Plan
	}
	patch := marks.Patch(s.resourceVersion)
	patch.Object["spec"] = map[string]bool{"suspend": s.Plan != ""}
	return json.Marshal(patch.Object)
}
