package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// schedules is not Tideway's own parser, so that the two cannot share a mistake.
var schedules = cron.NewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor)

// countHistory follows the count of a template. Under a window the base cannot be seen, so it keeps every reading of the
// past that fits what has been written.
type countHistory struct {
	readings []reading
	// written is the count after Tideway's last write, and readingsThen what could be said at that time.
	written      int
	readingsThen []reading
	// recentReadings are those that users have replaced since the last rest.
	recentReadings []reading
	rules          []rule
	// lastWithdrawal is the last time at which a rule that no longer stands may have fired.
	lastWithdrawal time.Time
	// created and edited are when a user made the template, and last changed its count.
	created, edited time.Time
	// createdBefore is true if an earlier template had its name.
	createdBefore bool
	// lastHad is when each count was last a possible base.
	lastHad map[int]time.Time
	// hasOwner is true once an autoscaler, a mirror or the members have had a say. The count is then not judged.
	hasOwner bool
	// wasZero is true once a user, a rule or an empty queue has asked for zero, and highest is the most that it has ever been.
	wasZero bool
	highest int
}

// reading is a base, and the due time of the last firing that was applied.
type reading struct {
	base  int
	fired time.Time
}

// rule is one version of a cron rule.
type rule struct {
	// source names its object, and text is all that it says.
	source, text string
	// schedule is nil for one that is not understood here, which may fire at any time.
	schedule cron.Schedule
	count    int
	since    time.Time
	// withdrawn is true once it has been edited or deleted. It may still fire until the hub has heard of that.
	withdrawn bool
}

// next returns the first due time after a firing, if that has come.
func (r rule) next(after, now time.Time) (time.Time, bool) {
	if r.schedule == nil {
		return after, true
	}
	// A rule counts from the time that Kubernetes records for its edit, which is in whole seconds.
	from := r.since.Add(-time.Second)
	if after.After(from) {
		from = after
	}
	due := r.schedule.Next(from)
	return due, !due.IsZero() && !due.After(now)
}

func (a *Auditor) seeRules(change Change) {
	if !change.edits() {
		return
	}
	source := keyOf(change.object()).String()
	var stated []rule
	for _, spec := range slices.Concat(listOf(field(change.New, "spec", "rules")), listOf(field(change.New, "spec", "crons"))) {
		if within(spec, "suspend") == true {
			continue
		}
		r := rule{source: source, text: fmt.Sprint(spec), count: numberOf(within(spec, "targetReplicas")), since: a.clock.Now()}
		text := textOf(within(spec, "schedule"))
		if change.New.GetKind() == "CronFederatedHPA" && !strings.HasPrefix(text, "@every") {
			r.schedule, _ = schedules.Parse("CRON_TZ=" + cmp.Or(textOf(within(spec, "timeZone")), "UTC") + " " + text) // nil if it is not understood
		}
		stated = append(stated, r)
	}

	h := &a.targetOf(change.object()).count
	for i := range h.rules {
		known := &h.rules[i]
		if known.source != source || known.withdrawn {
			continue
		}
		same := func(r rule) bool { return r.text == known.text }
		known.withdrawn = !slices.ContainsFunc(stated, same)
		stated = slices.DeleteFunc(stated, same)
	}
	for _, r := range stated {
		h.rules = append(h.rules, r)
		h.wasZero = h.wasZero || r.count == 0
	}
}

func (h *countHistory) rest(now time.Time) {
	h.recentReadings = nil
	if slices.ContainsFunc(h.rules, func(r rule) bool { return r.withdrawn }) {
		h.lastWithdrawal = now
	}
	h.rules = slices.DeleteFunc(h.rules, func(r rule) bool { return r.withdrawn })
}

func (a *Auditor) seeCount(t *template, change Change) {
	if change.New == nil {
		return
	}
	h, count, now := &t.count, replicasOf(change.New), a.clock.Now()
	h.highest = max(h.highest, count)
	h.hasOwner = h.hasOwner || label(change.New, retainLabel) == "true" || label(change.New, "rollout-group") != "" && followsAnother(change)
	changed := count != replicasOf(change.Old)
	if h.lastHad == nil {
		h.lastHad = map[int]time.Time{}
	}
	for _, r := range h.readings {
		h.lastHad[r.base] = now
	}

	switch {
	case change.Old == nil:
		h.createdBefore = h.readings != nil
		h.readings = []reading{{base: count}}
		h.readingsThen = nil
		h.created = now
		h.edited = now
		h.wasZero = h.wasZero || count == 0
	case change.Actor != Tideway && changed:
		h.edit(count, now, a.namespace(t.namespace))
	case change.Actor == Tideway && !h.hasOwner && (changed || change.differ("metadata", "annotations")):
		a.checkCount(t, count, changed)
	}
}

func followsAnother(change Change) bool {
	for _, suffix := range []string{"mirror-replicas-from-resource-name", "downscale-leader", "force-replicas"} {
		if annotation(change.New, "grafana.com/rollout-"+suffix) != "" {
			return true
		}
	}
	return false
}

func (h *countHistory) edit(count int, now time.Time, n *namespace) {
	var next []reading
	for _, r := range h.readings {
		next = withReading(next, reading{count, r.fired})
	}
	// An edit that is undone before Tideway has seen it cannot be told from none.
	if count == h.written {
		for _, r := range h.readingsThen {
			next = withReading(next, r)
		}
	}
	// Nor can an edit to what a window makes of a recent base be told from a rollback of the window's own write.
	for _, r := range h.readings {
		h.recentReadings = withReading(h.recentReadings, r)
	}
	for _, r := range h.recentReadings {
		if n.canMake(r.base, count) {
			next = withReading(next, r)
		}
	}
	h.readings = next
	h.edited = now
	h.wasZero = h.wasZero || count == 0
}

// withReading keeps, for each base, the reading that leaves the most firings open.
func withReading(readings []reading, r reading) []reading {
	i := slices.IndexFunc(readings, func(known reading) bool { return known.base == r.base })
	if i < 0 {
		return append(readings, r)
	}
	if r.fired.Before(readings[i].fired) {
		readings[i] = r
	}
	return readings
}

// checkCount judges a write of Tideway's to a template, which may have applied a firing even if it left the count alone.
func (a *Auditor) checkCount(t *template, count int, changed bool) {
	h, n := &t.count, a.namespace(t.namespace)
	explains := func(base int) bool {
		return count == base || n.canMake(base, count) || a.isGated(t) || a.freezeExplains(t, count)
	}

	var next []reading
	for _, r := range h.readings {
		if !changed || explains(r.base) {
			next = withReading(next, r)
		}
		for _, rule := range h.rules {
			due, open := rule.next(r.fired, a.clock.Now())
			if open && explains(rule.count) {
				next = withReading(next, reading{rule.count, due})
			}
		}
	}
	if changed {
		a.check(CountIsAskedFor, len(next) > 0, "%s was set to %d, which follows from no open firing and from none of the bases %v", t.key, count, h.bases())
	}
	if len(next) == 0 {
		next = []reading{{base: count}}
	}
	h.readings = next
	h.readingsThen = slices.Clone(next)
	h.written = count
}

// isGated is true if holds and gates may act on the template's own count, as they do in a standalone cluster.
func (a *Auditor) isGated(t *template) bool {
	return a.standalone && (t.watched || t.kind == statefulSetKind || label(t.object, "rollout-group") != "")
}

func (h *countHistory) bases() []int {
	var bases []int
	for _, r := range h.readings {
		bases = append(bases, r.base)
	}
	return bases
}

func (a *Auditor) checkFinalCount(t *template) {
	h, count := &t.count, replicasOf(t.object)
	if !t.isWorkload() || !isLive(t.object) || h.hasOwner {
		return
	}
	a.check(CountIsAskedFor, slices.Contains(h.bases(), count), "%s ends with %d replicas, and not with one of the bases %v", t.key, count, h.bases())

	due, counts := h.lastFiring(a.clock.Now())
	switch {
	case !due.After(h.created):
	case due.After(h.edited):
		a.check(FiringIsApplied, slices.Contains(counts, count), "%s ends with %d replicas, though a rule asked for %v at %s", t.key, count, counts, due.Format(time.TimeOnly))
	default:
		had := slices.ContainsFunc(counts, func(asked int) bool { return asked == count || !h.lastHad[asked].Before(due) })
		a.check(FiringIsApplied, had, "%s never had the %v replicas that a rule asked for at %s", t.key, counts, due.Format(time.TimeOnly))
	}
}

// lastFiring returns the latest due time of the rules that stand, and what those that were due then ask for. The time is
// zero if none was due, or if a rule that was withdrawn may have come later.
func (h *countHistory) lastFiring(now time.Time) (last time.Time, counts []int) {
	for _, r := range h.rules {
		if r.schedule == nil || r.withdrawn {
			return time.Time{}, nil
		}
		for due, open := r.next(r.since.Add(time.Second), now); open; due, open = r.next(due, now) {
			if due.After(last) {
				last, counts = due, nil
			}
			if due.Equal(last) {
				counts = append(counts, r.count)
			}
		}
	}
	if !last.After(h.lastWithdrawal) {
		return time.Time{}, nil
	}
	return last, counts
}
