package scale

import (
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/autoscale"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/cron"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/gates"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Outcome is all that a target needs.
type Outcome struct {
	// Request must be answered before anything is decided. If it is set, nothing else is.
	Request Request

	// These do not depend on the Patch.

	Sampling Sampling
	// Gates is nil unless holds and gates have had their say about the target itself.
	Gates *gates.Outcome
	// Schedules are those of the rules that will fire soonest, and NextFiring the first time at which one does.
	Schedules  []*cron.Schedule
	NextFiring time.Time
	// LookAgain is the first deadline of anything but a rule, or zero.
	LookAgain time.Time
	// Timed is true if the target has rules or autoscalers, so that a change of the host's clock matters.
	Timed bool

	// Patch is nil if the target is right. All that follows assumes that it succeeds. If it does not, the caller sets
	// Snapshot.PatchFailure, and decides again.
	Patch *Patch

	Events []model.Event
	// Tracking says what becomes of Waits, and of Limit, which is the next Snapshot's LastLimit.
	Tracking Tracking
	Waits    model.Waits
	Limit    replicas.Limit
	// Refusal and SyncedCount are to be remembered, if they are set.
	Refusal     gates.Refusal
	SyncedCount *int32
	WriteBack   *WriteBack
	// Evaluation is nil if the autoscalers have nothing new to say. Otherwise the samples have been used.
	Evaluation  *autoscale.Evaluation
	Autoscalers []AutoscalerStatus
	Pins        []PinUpdate
	Crons       []CronStatus
	// CronsLater is true if the Patch records all that has fired, so that the rules' statuses can wait for another pass
	// while other targets' rules fire.
	CronsLater bool
	// Attempts are the firings that were tried.
	Attempts []Attempt
	// Failure is worth a retry.
	Failure error
}

// lookAgainAt takes zero for never.
func (o *Outcome) lookAgainAt(at time.Time) { o.LookAgain = gates.Earlier(o.LookAgain, at) }

// Tracking is what becomes of the waits that are shown for a target, and of its drains and its turn.
type Tracking int

const (
	// Keep leaves them as they are.
	Keep Tracking = iota
	// Show replaces the waits.
	Show
	// Forget ends them all.
	Forget
)

// Sampling is what to do about a target's samples.
type Sampling struct {
	Action SamplingAction
	// Round is set for Start.
	Round *Round
}

// SamplingAction is a kind of Sampling.
type SamplingAction int

const (
	// Continue changes nothing.
	Continue SamplingAction = iota
	// Start begins a round, in place of any that is running.
	Start
	// Settle puts a round off, because what it lacks should arrive in a moment.
	Settle
	// Skip is for a target whose pods cannot be read now.
	Skip
	// Interrupt drops the samples of a target that could not be read, and keeps which pods it selects.
	Interrupt
	// Pause drops all that is known of a target that cannot be autoscaled now.
	Pause
)

// Round is one reading of all a workload's clusters.
type Round struct {
	Autoscaler string
	Basis      Basis
	// Resource and Name are the workload's, which is in the target's namespace.
	Resource schema.GroupVersionResource
	Name     string
	Metrics  []autoscalingv2.MetricSpec
	// Shared names the metrics of which every member reports the same.
	Shared []string
	// SharersOnly is true if only Samples.Sharers are asked for those.
	SharersOnly bool
	Sources     []SampleSource
}

// SampleSource is a cluster to sample. One whose Site has a Problem is not asked.
type SampleSource struct {
	Member string
	Site   autoscale.Site
	// NoPods leaves out the workload, its pods and their metrics, and NoShared the shared metrics.
	NoPods, NoShared bool
}

// WriteBack is a count for the status of the mirrored object.
type WriteBack struct {
	Ref   model.Ref
	Count int32
	// Patch is the merge patch that sets it.
	Patch []byte
}

// CronStatus is a new status for Snapshot.Crons[Index]. The Events follow once it has been written.
type CronStatus struct {
	Index  int
	Status autoscalingv1alpha1.CronFederatedHPAStatus
	Events []model.Event
}

// AutoscalerStatus is a new status for Snapshot.Autoscalers[Index]. The Events follow once it has been written.
type AutoscalerStatus struct {
	Index  int
	Status autoscalingv2.HorizontalPodAutoscalerStatus
	Events []model.Event
}

// Attempt is one try at a firing.
type Attempt struct {
	Firing    replicas.Firing
	Succeeded bool
}
