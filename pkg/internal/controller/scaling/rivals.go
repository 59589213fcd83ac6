package scaling

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/autoscale"
	"github.com/tideway-io/tideway/pkg/internal/member/samples"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// rivalPatience is how long, beyond a sync period, a target waits to learn which pods its neighbours select.
const rivalPatience = 2 * settlePatience

// rivalry is what tells whether the targets of two FederatedHPAs select the same pods.
type rivalry struct {
	autoscaler string
	// selectors are by cluster. One is nil until that cluster has answered.
	selectors map[string]labels.Selector
	// rivals are by cluster too, as they were when it last listed the target's pods.
	rivals map[string][]model.Ref
	// looked is true once the target's clusters are known, and introduced once all its neighbours' were too.
	looked, introduced bool
	// introduction is the target's wait for that, and awaited its neighbours' wait for a selector of its own.
	introduction, awaited patience
}

// patience is a wait that begins when it is first asked about.
type patience struct{ since time.Time }

func (p *patience) lasts(now time.Time, limit time.Duration) bool {
	if p.since.IsZero() {
		p.since = now
	}
	return now.Sub(p.since) < limit
}

// silent says whether a cluster left open which pods the target has there.
func silent(site autoscale.Site) bool {
	return site.Problem != "" && site.Problem != samples.NoSelector && !site.Absent
}

// learn takes in a round. A cluster that did not answer changes nothing: to forget its selector would set a rival free.
func (r *rivalry) learn(autoscaler string, sites []autoscale.Site) {
	selectors, missing := make(map[string]labels.Selector, len(sites)), false
	for _, site := range sites {
		switch selector, err := labels.Parse(site.Selector); {
		case site.Selector == "" && silent(site):
			selectors[site.Cluster] = r.selectors[site.Cluster]
		case err == nil && !selector.Empty():
			selectors[site.Cluster] = selector
		default:
			selectors[site.Cluster] = labels.Nothing()
		}
		missing = missing || selectors[site.Cluster] == nil
	}
	if r.autoscaler, r.selectors, r.looked = autoscaler, selectors, true; !missing {
		r.awaited = patience{}
	}
}

// maySelect says whether the target is in the site's cluster with a selector that is not known.
func (r *rivalry) maySelect(site autoscale.Site) bool {
	selector, placed := r.selectors[site.Cluster]
	return placed && selector == nil && len(site.Pods) > 0
}

func (r *rivalry) selects(site autoscale.Site) bool {
	selector := r.selectors[site.Cluster]
	return selector != nil && slices.ContainsFunc(site.Pods, func(pod corev1.Pod) bool { return selector.Matches(labels.Set(pod.Labels)) })
}

// blind is for a target whose pods cannot be read now.
func (s *sampler) blind(ref model.Ref) {
	s.with(ref, func(state *sampling) { state.looked = true })
}

// comparable says whether rival can be believed for the sites that take returned, or else has been waited for long enough.
// neighbours is called only until each has been looked at.
func (s *sampler) comparable(ref model.Ref, sites []autoscale.Site, now time.Time, neighbours func() []model.Ref) (enough bool) {
	var introduced bool
	var others []model.Ref
	if s.with(ref, func(state *sampling) { introduced = state.introduced }); !introduced {
		others = neighbours()
	}
	s.with(ref, func(state *sampling) {
		known, limit := s.states[ref.Namespace], state.last.period+rivalPatience
		strangers := slices.ContainsFunc(others, func(other model.Ref) bool { return known[other] == nil || !known[other].looked })
		state.introduced = !strangers || !state.introduction.lasts(now, limit)
		enough = state.introduced
		for _, other := range known {
			if slices.ContainsFunc(sites, other.maySelect) && other.awaited.lasts(now, limit) {
				enough = false
			}
		}
	})
	return enough
}

// rival names another FederatedHPA whose target selects one of the sites' pods, or did before their cluster fell silent.
func (s *sampler) rival(ref model.Ref, sites []autoscale.Site) (name string) {
	s.with(ref, func(state *sampling) {
		before := state.rivals
		state.rivals = map[string][]model.Ref{}
		for other, theirs := range s.states[ref.Namespace] {
			for _, site := range sites {
				stays := silent(site) && slices.Contains(before[site.Cluster], other) && theirs.selectors[site.Cluster] != nil
				if other == ref || !stays && !theirs.selects(site) {
					continue
				}
				state.rivals[site.Cluster] = append(state.rivals[site.Cluster], other)
				if name == "" || theirs.autoscaler < name {
					name = theirs.autoscaler
				}
			}
		}
	})
	return name
}
