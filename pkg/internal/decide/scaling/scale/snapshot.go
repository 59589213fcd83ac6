package scale

import (
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	extensionsv1 "github.com/tideway-io/tideway/apis/extensions/v1"
	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/autoscale"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/gates"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/rules"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// Snapshot is a target with all that has a say in its size. Decide modifies nothing in it.
type Snapshot struct {
	// Standalone is true if workloads run in the cluster that holds them. Holds and gates then apply to the target
	// itself, a HorizontalPodAutoscaler acts on it, and it may be another hub's copy. Otherwise it is a hub's template.
	Standalone  bool
	Autoscaling autoscale.Settings

	Target Workload
	// Crons, Autoscalers, HPAs and Pins are those that name the target. Plans and Freezes are all that bear on its namespace.
	Crons       []Cron
	Autoscalers []autoscalingv1alpha1.FederatedHPA
	HPAs        []autoscalingv2.HorizontalPodAutoscaler
	Pins        []scalingv1alpha1.ScalingPin
	Plans       []windows.Plan
	Freezes     []replicas.Freeze

	// ScaledObjects are a hub's that name the target, and are needed when HPAs are. AutoscaledIn are the clusters that its
	// PropagatedAutoscalers go to, and are needed if it has a pin.
	ScaledObjects []targets.Autoscaler
	AutoscaledIn  sets.Set[string]

	// Followed is what the target mirrors, or its leader. It is needed if its settings name one, unless there is a
	// RolloutOperator.
	Followed *Followed
	// RolloutOperator says what shows that a rollout-operator sizes the target. It is empty if none does.
	RolloutOperator string
	// Autoscaled is the workload of a target that is a standalone cluster's HorizontalPodAutoscaler.
	Autoscaled Workload
	// Mirror is the workload whose pods are measured for a hub's ReplicaTemplate, which has none.
	Mirror *Workload
	// Gates counts only if Standalone.
	Gates gates.Observed

	// LastSyncedCount is the last count at which the hub and the members were seen to agree. It only picks an Event.
	LastSyncedCount *int32
	// Shown are the waits that were last shown. They only keep the Event of a frozen target from being repeated.
	Shown model.Waits
	// LastLimit is the window or the pin that the last decision applied. It only picks the words of an Event.
	LastLimit replicas.Limit

	Answers
}

// Workload is an object that may have a size.
type Workload struct {
	Ref  model.Ref
	Kind model.Kind
	// Object is nil if there is none, or if Failure says why it or its kind could not be read.
	Object  *unstructured.Unstructured
	Failure error
	// Scale is the count of a kind that has it only behind /scale. It is nil until that has been read.
	Scale *int32
	// Members is needed on a hub, for a workload that is autoscaled, is retained, writes back or leads a zone.
	Members Members
}

// Members is how a template is doing in the members.
type Members struct {
	// Plan is nil if the template has none.
	Plan    *delivery.Plan
	Reports map[string]delivery.Report
	// HasBinding is true if a Plan that is nil is on its way, as after a start.
	HasBinding bool
	// Disconnected are the plan's clusters to which there is no connection.
	Disconnected sets.Set[string]
	// Expected are those that are disconnected or have not reported, and yet are Ready, so that they will in a moment.
	Expected sets.Set[string]
}

// Followed is the object whose count a target takes.
type Followed struct {
	Workload
	// Cycle names the workloads on the way from the target back to itself, if there is such a way.
	Cycle []string
	// PrimaryMirror is the one of its mirrors that writes its status.
	PrimaryMirror model.Ref
}

// Cron is a CronFederatedHPA or a CronHPA.
type Cron struct {
	// Rules is the CronFederatedHPA, or the CronHPA in the same form.
	Rules *autoscalingv1alpha1.CronFederatedHPA
	// CronHPA is nil for a CronFederatedHPA. Zone is that of its schedules.
	CronHPA *extensionsv1.CronHPA
	Zone    string

	// Edited answers ReadEditTimes, and Starts answers StoreStarts.
	Edited *time.Time
	Starts rules.Starts
}

// FromCronHPA takes the zone of all CronHPAs' schedules.
func FromCronHPA(object *extensionsv1.CronHPA, zone string) Cron {
	return Cron{Rules: rules.FromCronHPA(object, zone), CronHPA: object, Zone: zone}
}
