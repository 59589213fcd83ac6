package scaling

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/tideway-io/tideway/pkg/internal/autoscale"
	"github.com/tideway-io/tideway/pkg/internal/samples"
	"github.com/tideway-io/tideway/pkg/internal/templates"
)

// rivalPatience is how long, beyond a sync period, a target waits to learn which pods its neighbours select.
const rivalPatience = 2 * settlePatience

// rivalry is what tells whether the targets of two FederatedHPAs select the same pods.
type rivalry struct {
	autoscaler string
	// selectors are by cluster. One is nil until that cluster has answered.
	selectors map[string]labels.Selector
	// looked is true once the target's clusters are known, and introduced once all its neighbours' were too.
	looked, introduced bool
	// doubtSince is since when a neighbour's selector has been missing, or zero.
	doubtSince time.Time
}

// learn takes in a round. A cluster that did not answer changes nothing: to forget its selector would set a rival free.
func (r *rivalry) learn(autoscaler string, sites []autoscale.Site) {
	selectors := make(map[string]labels.Selector, len(sites))
	for _, site := range sites {
		switch selector, err := labels.Parse(site.Selector); {
		case site.Selector == "" && site.Problem != samples.NoSelector && !site.Absent:
			selectors[site.Cluster] = r.selectors[site.Cluster]
		case err == nil && !selector.Empty():
			selectors[site.Cluster] = selector
		default:
			selectors[site.Cluster] = labels.Nothing()
		}
	}
	r.autoscaler, r.selectors, r.looked = autoscaler, selectors, true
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
func (s *sampler) blind(ref templates.Ref) {
	s.with(ref, func(state *sampling) { state.looked = true })
}

// comparable says whether rival can be believed for the sites that take returned, or else has been waited for long enough.
// neighbours is called only until each has been looked at.
func (s *sampler) comparable(ref templates.Ref, sites []autoscale.Site, now time.Time, neighbours func() []templates.Ref) (enough bool) {
	var introduced bool
	var others []templates.Ref
	if s.with(ref, func(state *sampling) { introduced = state.introduced }); !introduced {
		others = neighbours()
	}
	s.with(ref, func(state *sampling) {
		known := s.states[ref.Namespace]
		state.introduced = !slices.ContainsFunc(others, func(other templates.Ref) bool { return known[other] == nil || !known[other].looked })
		doubt := !state.introduced
		for _, other := range known {
			doubt = doubt || slices.ContainsFunc(sites, other.maySelect)
		}
		if !doubt {
			state.doubtSince = time.Time{}
		} else if state.doubtSince.IsZero() {
			state.doubtSince = now
		}
		enough = !doubt || now.Sub(state.doubtSince) >= state.last.period+rivalPatience
	})
	return enough
}

// rival names another FederatedHPA whose target selects one of the sites' pods, or nothing.
func (s *sampler) rival(ref templates.Ref, sites []autoscale.Site) (name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for other, state := range s.states[ref.Namespace] {
		if other != ref && (name == "" || state.autoscaler < name) && slices.ContainsFunc(sites, state.selects) {
			name = state.autoscaler
		}
	}
	return name
}
