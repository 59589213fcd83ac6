package autoscale

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

// selectorPatience is how long, beyond a sync period, a target waits to learn which pods the other targets select.
const selectorPatience = 20 * time.Second

// Selections tells whether the targets of two FederatedHPAs in one namespace select the same pods. It must be made with
// make, and is not safe for concurrent use. A new one knows nothing, and so has targets wait rather than scale.
type Selections map[model.Ref]*selection

// selection is what is known of one target's pods.
type selection struct {
	autoscaler string
	// selectors are by cluster. One is nil until that cluster has answered.
	selectors map[string]labels.Selector
	// overlaps are the targets that selected its pods, by cluster, as of when that cluster last listed them.
	overlaps map[string][]model.Ref
	// tried is true once the target's clusters are known, and othersTried once those of all the other targets were too.
	tried, othersTried bool
	// waitForOthers is the target's wait for that, and waitForSelector the others' wait for a selector of its own.
	waitForOthers, waitForSelector timeout
}

// timeout begins when it is first asked about.
type timeout struct{ since time.Time }

func (t *timeout) isRunning(now time.Time, limit time.Duration) bool {
	if t.since.IsZero() {
		t.since = now
	}
	return now.Sub(t.since) < limit
}

// isSilent says whether a cluster left open which pods the target has there.
func (s Site) isSilent() bool { return s.Problem != "" && !s.NoSelector && !s.Absent }

func (s Selections) of(target model.Ref) *selection {
	if s[target] == nil {
		s[target] = &selection{}
	}
	return s[target]
}

// Learn takes in a round of samples. A cluster that did not answer changes nothing: to forget its selector would let an
// overlapping autoscaler scale.
func (s Selections) Learn(target model.Ref, autoscaler string, sites []Site) {
	own := s.of(target)
	selectors := make(map[string]labels.Selector, len(sites))
	complete := true
	for _, site := range sites {
		if site.Unplaced {
			continue
		}
		selector, err := labels.Parse(site.Selector)
		switch {
		case site.Selector == "" && site.isSilent():
			selector = own.selectors[site.Cluster]
		case err != nil || selector.Empty():
			selector = labels.Nothing()
		}
		selectors[site.Cluster] = selector
		complete = complete && selector != nil
	}
	own.autoscaler, own.selectors, own.tried = autoscaler, selectors, true
	if complete {
		own.waitForSelector = timeout{}
	}
}

// Pause is for a target that cannot be autoscaled now, and so overlaps with no other.
func (s Selections) Pause(target model.Ref) { s[target] = &selection{tried: true} }

// Skip is for a target whose pods cannot be read now. What is known of it stands, and no other waits for it to be tried.
func (s Selections) Skip(target model.Ref) { s.of(target).tried = true }

// Comparable says whether Overlap can be believed for a target's sites, or else has been waited for long enough. all lists
// the targets of the namespace's FederatedHPAs. It is needed only while NeedsTargets says so.
func (s Selections) Comparable(target model.Ref, sites []Site, all []model.Ref, period time.Duration, now time.Time) bool {
	own, limit := s.of(target), period+selectorPatience
	if !own.othersTried {
		untried := slices.ContainsFunc(all, func(other model.Ref) bool { return s[other] == nil || !s[other].tried })
		own.othersTried = !untried || !own.waitForOthers.isRunning(now, limit)
	}
	enough := own.othersTried
	for _, other := range s {
		if slices.ContainsFunc(sites, other.maySelect) && other.waitForSelector.isRunning(now, limit) {
			enough = false
		}
	}
	return enough
}

// NeedsTargets is true until all the other targets have been tried, or waited for.
func (s Selections) NeedsTargets(target model.Ref) bool {
	return s[target] == nil || !s[target].othersTried
}

// Overlap names another FederatedHPA whose target selects one of the sites' pods, or did before their cluster fell silent.
func (s Selections) Overlap(target model.Ref, sites []Site) string {
	own := s.of(target)
	before := own.overlaps
	own.overlaps = map[string][]model.Ref{}
	var autoscalers []string
	for other, theirs := range s {
		for _, site := range sites {
			stands := site.isSilent() && slices.Contains(before[site.Cluster], other) && theirs.selectors[site.Cluster] != nil
			if other != target && (stands || theirs.selects(site)) {
				own.overlaps[site.Cluster] = append(own.overlaps[site.Cluster], other)
				autoscalers = append(autoscalers, theirs.autoscaler)
			}
		}
	}
	if len(autoscalers) == 0 {
		return ""
	}
	return slices.Min(autoscalers)
}

// maySelect says whether the target is in the site's cluster with a selector that is not known.
func (s *selection) maySelect(site Site) bool {
	selector, placed := s.selectors[site.Cluster]
	return placed && selector == nil && len(site.Pods) > 0
}

func (s *selection) selects(site Site) bool {
	selector := s.selectors[site.Cluster]
	return selector != nil && slices.ContainsFunc(site.Pods, func(pod corev1.Pod) bool { return selector.Matches(labels.Set(pod.Labels)) })
}
