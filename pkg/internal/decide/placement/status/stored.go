package status

import (
	"bytes"
	"encoding/json"
	"reflect"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/aggregate"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/failover"
)

// storedItems are the statuses that a binding has, by cluster. In two cases they are a record, and not only a report. The state
// that a failover is to carry must outlast the cluster. And the status of a Job or a Pod that runs once says that it has begun.
type storedItems struct {
	plan     *delivery.Plan
	reports  map[string]delivery.Report
	statuses map[string][]byte

	// outdated is true if the status is of an earlier generation, and so will be written whatever its items say.
	outdated bool
	runsOnce bool
	// outlastsCluster is true if state is preserved from a cluster that is down.
	outlastsCluster bool
	// preserved is nil unless a failover of either kind preserves state.
	preserved *failover.PreservedFields
}

func storedItemsOf(s Snapshot) storedItems {
	behavior := ptr.Deref(s.Binding.Spec.Failover, policyv1alpha1.FailoverBehavior{})
	applied := meta.FindStatusCondition(s.Binding.Status.Conditions, workv1alpha2.ConditionFullyApplied)
	return storedItems{
		plan: s.Plan, reports: s.Reports, statuses: bindings.StoredStatuses(s.Binding),
		outdated:        applied != nil && applied.ObservedGeneration != s.Binding.Generation,
		runsOnce:        s.Template != nil && aggregate.RunsOnce(s.Template),
		outlastsCluster: behavior.Cluster != nil && behavior.Cluster.StatePreservation != nil,
		preserved:       failover.PreservedFieldsOf(behavior),
	}
}

// isRecord is true if no cluster may be left out.
func (s storedItems) isRecord() bool {
	return s.preserved != nil || aggregate.CanEnd(s.plan.Ref.GroupKind)
}

// complete returns a member's item, with the stored status if that is a record and the member has none to take its place.
func (s storedItems) complete(e entry) workv1alpha2.AggregatedStatusItem {
	item := e.wholeItem(s.plan)
	was := s.statuses[item.ClusterName]
	if was != nil && (s.outlastsCluster && !s.reports[item.ClusterName].Known || s.runsOnce && item.Status == nil) {
		item.Status = rawOf(was)
	}
	return item
}

// shorten returns the part of a status that must not be lost, or nil. stateBytes is the room for preserved state.
func (s storedItems) shorten(status *runtime.RawExtension, stateBytes int) *runtime.RawExtension {
	if status == nil {
		return nil
	}
	short := aggregate.ShortItem(s.plan.Ref.GroupKind, status.Raw)
	if s.preserved != nil {
		short = s.preserved.AddTo(short, status.Raw, stateBytes)
	}
	return rawOf(short)
}

// asStored spells a status as the API server did, whose way to write JSON must not count as a change.
func (s storedItems) asStored(item workv1alpha2.AggregatedStatusItem) workv1alpha2.AggregatedStatusItem {
	if was := s.statuses[item.ClusterName]; !s.outdated && was != nil && item.Status != nil && sameJSON(was, item.Status.Raw) {
		item.Status = rawOf(was)
	}
	return item
}

func sameJSON(a, b []byte) bool {
	if bytes.Equal(a, b) {
		return true
	}
	var left, right any
	return json.Unmarshal(a, &left) == nil && json.Unmarshal(b, &right) == nil && reflect.DeepEqual(left, right)
}
