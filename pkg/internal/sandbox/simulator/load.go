package simulator

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
)

// Load is the total of one metric for one workload, which its Ready pods share evenly.
type Load struct {
	Namespace string `json:"namespace"`
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	// Selector picks the workload's pods.
	Selector string `json:"selector"`
	// Member is empty for the load of the whole fleet. A member's own load replaces its part of that.
	Member string `json:"member,omitempty"`
	// Metric is cpu, memory or any other name.
	Metric string            `json:"metric"`
	Total  resource.Quantity `json:"total"`
	// Queue is true for a load that no pod carries. Every member that has it reports it whole.
	Queue bool `json:"queue,omitempty"`
}

// Covers says whether setting l replaces other. Without a Metric it covers every metric, and without a Member every
// member.
func (l Load) Covers(other Load) bool {
	return l.Namespace == other.Namespace && l.Kind == other.Kind && l.Name == other.Name &&
		(l.Metric == "" || l.Metric == other.Metric) && (l.Member == "" || l.Member == other.Member)
}

// Fleet spreads loads over the pods of the members that are running. It is safe for concurrent use.
type Fleet struct {
	mu    sync.RWMutex
	loads []Load
	pods  map[string]*podCache
}

type podCache struct {
	corelisters.PodLister
	client kubernetes.Interface
}

// NewFleet returns a fleet with no members.
func NewFleet() *Fleet { return &Fleet{pods: map[string]*podCache{}} }

// SetLoads replaces all loads. The slice must not be modified afterwards.
func (f *Fleet) SetLoads(loads []Load) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.loads = loads
}

// Join makes a member's pods carry load until ctx ends. Their part then moves to the other members.
func (f *Fleet) Join(ctx context.Context, member string, client kubernetes.Interface) error {
	informer := coreinformers.NewPodInformer(client, "", 0, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
	go informer.RunWithContext(ctx)
	wait, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if !cache.WaitForCacheSync(wait.Done(), informer.HasSynced) {
		return errors.New("cannot list the member's pods")
	}
	pods := &podCache{corelisters.NewPodLister(informer.GetIndexer()), client}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pods[member] = pods
	context.AfterFunc(ctx, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.pods[member] == pods {
			delete(f.pods, member)
		}
	})
	return nil
}

// view is one namespace of the fleet at one moment, as one member sees it.
type view struct {
	member string
	client kubernetes.Interface
	loads  []Load
	// running are the pods that have samples, by member.
	running map[string][]*corev1.Pod
}

func (f *Fleet) view(member, namespace string) (view, error) {
	f.mu.RLock()
	loads, caches := f.loads, maps.Clone(f.pods)
	f.mu.RUnlock()
	if caches[member] == nil {
		return view{}, fmt.Errorf("%s is starting", member)
	}
	v := view{member: member, client: caches[member].client, running: map[string][]*corev1.Pod{}}
	v.loads = slices.DeleteFunc(slices.Clone(loads), func(l Load) bool { return namespace != "" && l.Namespace != namespace })
	for name, pods := range caches {
		all, err := pods.Pods(namespace).List(labels.Everything())
		if err != nil {
			return v, err
		}
		v.running[name] = slices.DeleteFunc(all, func(pod *corev1.Pod) bool { return pod.Status.Phase != corev1.PodRunning })
	}
	return v, nil
}

// part is what one load comes to in the view's member, in thousandths.
type part struct {
	Load
	// total is in all its pods, or all of the load if it is the member's own or a queue.
	total int64
	pods  map[*corev1.Pod]int64
}

// parts returns a metric's loads in the view's member.
func (v view) parts(metric string) (parts []part) {
	for _, l := range v.loads {
		own := l
		own.Member = v.member
		if l.Metric != metric || l.Member != v.member && (l.Member != "" || slices.ContainsFunc(v.loads, own.Covers)) {
			continue
		}
		if l.Queue {
			parts = append(parts, part{Load: l, total: l.Total.MilliValue()})
			continue
		}
		carriers := v.carriers(l, v.member)
		sharing := len(carriers)
		for member := range v.running {
			if l.Member == "" && member != v.member {
				sharing += len(v.carriers(l, member))
			}
		}
		p := part{Load: l, pods: map[*corev1.Pod]int64{}}
		for _, pod := range carriers {
			// Rounded down, so that a load which exactly fills some pods does not call for one more.
			p.pods[pod] = l.Total.MilliValue() / int64(sharing)
			p.total += p.pods[pod]
		}
		if l.Member != "" {
			p.total = l.Total.MilliValue()
		}
		parts = append(parts, p)
	}
	return parts
}

func (v view) carriers(l Load, member string) []*corev1.Pod {
	selector, err := labels.Parse(l.Selector)
	return slices.DeleteFunc(slices.Clone(v.running[member]), func(pod *corev1.Pod) bool {
		return err != nil || pod.Namespace != l.Namespace || pod.DeletionTimestamp != nil || !selector.Matches(labels.Set(pod.Labels)) ||
			!slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
				return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
			})
	})
}

// perPod adds up a metric's loads on each pod that has one.
func (v view) perPod(metric string) map[*corev1.Pod]int64 {
	values := map[*corev1.Pod]int64{}
	for _, p := range v.parts(metric) {
		for pod, value := range p.pods {
			values[pod] += value
		}
	}
	return values
}
