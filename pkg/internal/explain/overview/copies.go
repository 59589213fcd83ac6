package overview

import (
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/cause"
	"github.com/tideway-io/tideway/pkg/internal/explain/why"
)

// Copy is what one cluster has of a workload.
type Copy struct {
	why.Cluster
	// Health is Ready, Waiting or Unknown.
	Health State `json:"health"`
	// Problem says what is wrong with its pods, or why nothing is known of them.
	Problem string `json:"problem,omitempty"`

	// silent is true if the cluster, or every node of it, cannot be heard.
	silent bool
	// uncounted is true if the binding has its report, and no count of pods in that.
	uncounted bool
}

// copiesOf judges each cluster of a report, and returns what they lack.
func (s *snapshot) copiesOf(o *object, b *bindings.Binding, report why.Report) (copies []Copy, short []shortfall) {
	items := map[string]*workv1alpha2.AggregatedStatusItem{}
	for i, item := range b.Status.AggregatedStatus {
		items[item.ClusterName] = &b.Status.AggregatedStatus[i]
	}
	causes := cause.ByCluster(b.Status)

	copies = make([]Copy, len(report.Clusters))
	for i, cluster := range report.Clusters {
		c := &copies[i]
		c.Cluster = cluster
		if reason := s.silence(c.Name); reason != "" {
			c.Health, c.Problem, c.silent = Unknown, reason, true
			c.Running, c.Ready = nil, nil
			continue
		}
		lacks := c.judge(o, items[c.Name])
		if known, found := causes[c.Name]; found {
			lacks = withCause(lacks, known)
		}
		for _, lack := range lacks {
			lack.cluster = c.Name
			c.Health, c.Problem = Waiting, lack.text
			short = append(short, lack)
		}
	}
	return copies, short
}

// judge sets a copy's health by its item in the binding, which may be nil. It returns at most one shortfall.
func (c *Copy) judge(o *object, item *workv1alpha2.AggregatedStatusItem) []shortfall {
	var status map[string]any
	if item != nil && item.Status != nil {
		_ = json.Unmarshal(item.Status.Raw, &status) // one that cannot be read has no count
	}
	if o.kind.Custom && item != nil && (item.Applied || status != nil) {
		c.countCustomPods(o, status)
	}

	switch {
	case item != nil && (!item.Applied || item.AppliedMessage != ""):
		c.Health = Waiting
	case c.Ready == nil:
		c.Health = Unknown
	default:
		c.Health = Ready
	}
	if c.Ready == nil {
		if item != nil && item.Health == workv1alpha2.ResourceUnhealthy {
			return []shortfall{{text: notHealthy}}
		}
		return nil
	}
	counts := podsIn(o.kind, status, ptr.Deref(c.Desired, 0), *c.Ready)
	counts.unhealthy = item != nil && item.Health == workv1alpha2.ResourceUnhealthy
	return counts.shortfall()
}

// countCustomPods reads the fields that a custom kind's CRD names.
func (c *Copy) countCustomPods(o *object, status map[string]any) {
	if hasCount(o.kind, status) {
		ready, _ := o.kind.Ready(status, 0)
		c.Ready = &ready
		return
	}
	// A controller may leave a zero out, and a script any count. The hub's own sum tells which it is.
	if o.kind.StatusReplicasPath != nil && !o.kind.HasPods(o.status(), 1) {
		c.Ready = new(int32)
		return
	}
	c.uncounted = true
}
