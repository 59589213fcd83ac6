package capacity

import (
	"crypto/sha256"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
)

// Tally is a running sum of nodes and pods, which may come in any order. It keeps 32 bytes of a pod, and a change to one takes
// constant time. The zero value is empty. It is not safe for concurrent use.
type Tally struct {
	// nodes has those that exist or that a pod names. The pods that wait for a node are on the one without a name.
	nodes map[string]*talliedNode
	pods  map[podKey]talliedPod
	// sizes are by their text.
	sizes map[string]*podSize
}

type talliedNode struct {
	name string
	// usable is true if it is Ready and not cordoned.
	exists, ready, usable bool
	allocatable           corev1.ResourceList
	// requested has no zeros, so it is empty once the node has no pods.
	requested corev1.ResourceList
}

// podKey is a digest of a pod's namespace and name.
type podKey [16]byte

type talliedPod struct {
	node *talliedNode
	size *podSize
}

// podSize is the requests that some pods have in common.
type podSize struct {
	text     string
	requests []podRequest
	pods     int
}

type podRequest struct {
	name   corev1.ResourceName
	amount resource.Quantity
}

// AddNode counts a node, in place of any of that name, and says whether that changes anything. Its resources count only if it
// is Ready and not cordoned.
func (t *Tally) AddNode(node *corev1.Node) (changed bool) {
	ready := slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
	usable := ready && !node.Spec.Unschedulable
	n := t.node(node.Name)
	if n.exists && n.ready == ready && n.usable == usable && equality.Semantic.DeepEqual(n.allocatable, node.Status.Allocatable) {
		return false
	}
	n.exists, n.ready, n.usable, n.allocatable = true, ready, usable, node.Status.Allocatable.DeepCopy()
	return true
}

// RemoveNode says whether the node was counted.
func (t *Tally) RemoveNode(node *corev1.Node) (changed bool) {
	n := t.node(node.Name)
	changed = n.exists
	*n = talliedNode{name: n.name, requested: n.requested}
	t.dropIfUnused(n)
	return changed
}

// AddPod counts one more pod, for good. It counts while it is unfinished and waits for a node, or runs on one whose resources count.
func (t *Tally) AddPod(pod *corev1.Pod) {
	if !isFinished(pod) {
		t.add(talliedPod{t.node(pod.Spec.NodeName), t.sizeOf(pod)})
	}
}

// SetPod is AddPod in place of any pod of that name that was set. It says whether that changes anything.
func (t *Tally) SetPod(pod *corev1.Pod) (changed bool) {
	if isFinished(pod) {
		return t.RemovePod(pod)
	}
	key, next := keyOf(pod), talliedPod{t.node(pod.Spec.NodeName), t.sizeOf(pod)}
	old, known := t.pods[key]
	if old == next {
		return false
	}
	t.add(next)
	if known {
		t.subtract(old)
	}
	t.pods[key] = next
	return true
}

// RemovePod undoes SetPod, and says whether the pod was counted.
func (t *Tally) RemovePod(pod *corev1.Pod) (changed bool) {
	key := keyOf(pod)
	old, known := t.pods[key]
	if known {
		t.subtract(old)
		delete(t.pods, key)
	}
	return known
}

// Sums takes time for each node, and none for a pod.
func (t *Tally) Sums() *Sums {
	sums := &Sums{}
	for _, name := range slices.Sorted(maps.Keys(t.nodes)) {
		n := t.nodes[name]
		if name == "" && len(n.requested) > 0 {
			sums.summary.Allocating = n.requested.DeepCopy()
		}
		if n.exists {
			sums.nodes.TotalNum++
		}
		if n.ready {
			sums.nodes.ReadyNum++
		}
		if !n.usable {
			continue
		}
		sums.summary.Allocatable = Sum(sums.summary.Allocatable, n.allocatable)
		if len(n.requested) > 0 {
			sums.summary.Allocated = Sum(sums.summary.Allocated, n.requested)
		}
		free := Sum(nil, n.allocatable)
		for name, amount := range n.requested {
			left := free[name]
			left.Sub(amount)
			free[name] = left
		}
		sums.free = append(sums.free, free)
	}
	return sums
}

// Result is that of the present Sums.
func (t *Tally) Result(models []clusterv1alpha1.ResourceModel) (*clusterv1alpha1.NodeSummary, *clusterv1alpha1.ResourceSummary) {
	return t.Sums().Result(models)
}

func (t *Tally) node(name string) *talliedNode {
	if t.nodes == nil {
		t.nodes, t.pods, t.sizes = map[string]*talliedNode{}, map[podKey]talliedPod{}, map[string]*podSize{}
	}
	if t.nodes[name] == nil {
		t.nodes[name] = &talliedNode{name: name, requested: corev1.ResourceList{}}
	}
	return t.nodes[name]
}

func (t *Tally) dropIfUnused(n *talliedNode) {
	if !n.exists && len(n.requested) == 0 {
		delete(t.nodes, n.name)
	}
}

func (t *Tally) sizeOf(pod *corev1.Pod) *podSize {
	all := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	all[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	var text strings.Builder
	requests := make([]podRequest, 0, len(all))
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if amount := all[name]; amount.Sign() > 0 {
			requests = append(requests, podRequest{name, amount})
			text.WriteString(string(name) + "=" + amount.String() + ",")
		}
	}
	if t.sizes[text.String()] == nil {
		t.sizes[text.String()] = &podSize{text: text.String(), requests: requests}
	}
	return t.sizes[text.String()]
}

func (t *Tally) add(pod talliedPod) {
	pod.size.pods++
	for _, request := range pod.size.requests {
		total := pod.node.requested[request.name]
		total.Add(request.amount)
		pod.node.requested[request.name] = total
	}
}

func (t *Tally) subtract(pod talliedPod) {
	for _, request := range pod.size.requests {
		total := pod.node.requested[request.name]
		total.Sub(request.amount)
		pod.node.requested[request.name] = total
		if total.IsZero() {
			delete(pod.node.requested, request.name)
		}
	}
	t.dropIfUnused(pod.node)
	pod.size.pods--
	if pod.size.pods == 0 {
		delete(t.sizes, pod.size.text)
	}
}

func keyOf(pod *corev1.Pod) podKey {
	digest := sha256.Sum256([]byte(pod.Namespace + "/" + pod.Name))
	return podKey(digest[:len(podKey{})])
}

func isFinished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}
