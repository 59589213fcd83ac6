package mirror

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Zone is another workload of the same group, in the same cluster.
type Zone struct {
	Name string
	// LastDownscale is the annotation's text.
	LastDownscale string
	Spacing       time.Duration
	// Steady is true if all its pods are ready and up to date.
	Steady bool
	// Unreadable is true for a departed zone whose annotation cannot be read. Nothing else is then known of it.
	Unreadable bool
}

// ZoneOf reads a StatefulSet or a Deployment. A malformed label is that workload's own fault, and counts as none here.
func ZoneOf(workload *unstructured.Unstructured) Zone {
	number := func(path ...string) int64 {
		value, _, _ := unstructured.NestedInt64(workload.Object, path...)
		return value
	}
	zone := Zone{Name: workload.GetName(), LastDownscale: workload.GetAnnotations()[LastDownscaleAnnotation]}
	zone.Spacing, _ = spacingOf(workload.GetLabels())
	count := number("spec", "replicas")
	zone.Steady = number("status", "observedGeneration") >= workload.GetGeneration() &&
		number("status", "replicas") == count && number("status", "readyReplicas") == count && number("status", "updatedReplicas") == count
	return zone
}

// OtherZones returns the zones of a group but one, with the last zone to have departed as that one remembers it.
func OtherZones(group []unstructured.Unstructured, own string) []Zone {
	var others []Zone
	for i := range group {
		workload := &group[i]
		if workload.GetName() != own {
			others = append(others, ZoneOf(workload))
		} else if departed, found := Departed(workload); found {
			others = append(others, departed)
		}
	}
	return others
}

// DepartedAnnotation on a member's copy stands in for the last zone that was removed from that member.
const DepartedAnnotation = "tideway.io/departed-zone"

// Departure is the value of DepartedAnnotation for a zone that goes now.
func (s Settings) Departure(name string, now time.Time) string {
	return fmt.Sprint(name, " ", replicas.Stamp(now), " ", s.Spacing)
}

// Departed reads DepartedAnnotation.
func Departed(workload *unstructured.Unstructured) (zone Zone, found bool) {
	text := workload.GetAnnotations()[DepartedAnnotation]
	if text == "" {
		return Zone{}, false
	}
	parts := strings.Fields(text)
	if len(parts) != 3 {
		return Zone{Unreadable: true}, true
	}
	_, timeErr := time.Parse(time.RFC3339, parts[1])
	spacing, spacingErr := time.ParseDuration(parts[2])
	if timeErr != nil || spacingErr != nil || spacing < 0 {
		return Zone{Unreadable: true}, true
	}
	return Zone{Name: parts[0], LastDownscale: parts[1], Spacing: spacing, Steady: true}, true
}

// Spaced returns what a decrease waits for in the other zones, if anything, and the time at which that ends by itself.
// Of the two workloads' minimum times the longer counts. A forced count waits only if there is a hook.
func (s Settings) Spaced(others []Zone, now time.Time) (wait *model.Wait, until time.Time) {
	if s.Force != nil && s.Hook == nil {
		return nil, until
	}
	for _, zone := range others {
		if zone.Unreadable {
			return new(model.Waitf(replicas.WaitInvalid, "the annotation %s is not a name, a time and a duration; correct or remove it", DepartedAnnotation)), time.Time{}
		}
		spacing := max(s.Spacing, zone.Spacing)
		if spacing <= 0 || zone.LastDownscale == "" {
			continue
		}
		last, err := time.Parse(time.RFC3339, zone.LastDownscale)
		if err != nil {
			return new(model.Waitf(replicas.WaitInvalid, "the annotation %s of zone %s is no RFC 3339 time; correct or remove it", LastDownscaleAnnotation, zone.Name)), time.Time{}
		}
		if end := last.Add(spacing); end.After(now) && end.After(until) {
			wait, until = new(model.Waitf(replicas.WaitZone, "zone %s shrank less than %s ago, so the decrease waits until %s", zone.Name, spacing, replicas.Stamp(end)).Ending(replicas.Deadline(end))), end
		}
	}
	if i := slices.IndexFunc(others, func(zone Zone) bool { return !zone.Steady }); wait == nil && s.Hook != nil && i >= 0 {
		wait = new(model.Waitf(replicas.WaitZone, "the decrease waits until all pods of zone %s are ready and up to date", others[i].Name))
	}
	return wait, until
}
