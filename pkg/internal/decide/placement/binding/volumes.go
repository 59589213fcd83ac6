package binding

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/podspec"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// recordVolumes notes where a workload with claims has its data after a decision, and warns of what that leaves behind.
func (d *draft) recordVolumes(s *Snapshot, w *workload, in placement.Input, had []workv1alpha2.TargetCluster, decision placement.Decision, fx *effects) {
	if in.Volumes == nil {
		d.record.Volumes = placement.Volumes{}
		return
	}
	volumes, losses := placement.Remember(in, had, decision)
	d.record.Volumes = volumes
	d.recordLosses(s, w, losses, fx)
	// A cluster that the workload returns to may still run an earlier copy, with more replicas than its new share.
	for _, target := range decision.Clusters {
		if slices.Contains(in.Volumes.Outdated, target.Name) {
			d.addGiving(target.Name)
		}
	}
	if scheduling := replicaScheduling(&in.Placement); scheduling.SpillAfterSeconds != nil || scheduling.ReturnAfterSeconds != nil {
		fx.remark(model.Waitf(ReasonHasVolumeClaims, "it has volume claims, so spillAfterSeconds and returnAfterSeconds do not move it"))
	}
}

// keepClaimsInNewClusters is for the clusters that get their first order. One may have a copy with more replicas than its share,
// of which the record knows nothing: an unjoin left it running, its binding was lost, or it is adopted. That decrease is none
// that the user asked for. It must see the record's Sent before those clusters are added.
func (d *draft) keepClaimsInNewClusters(s *Snapshot, w *workload) {
	if !mayDeleteClaimsWhenScaled(s, w) {
		return
	}
	for _, cluster := range namesOf(without(d.Spec.Clusters, d.record.Sent)) {
		d.addGiving(cluster)
	}
}

// mayDeleteClaimsWhenScaled is true if the template asks for that, or an override might.
func mayDeleteClaimsWhenScaled(s *Snapshot, w *workload) bool {
	if s.Kind.ReplicasPath == nil || !w.claims.Any() {
		return false
	}
	return podspec.DeletesClaims(s.Template, podspec.WhenScaled) || len(w.claims.Templates) > 0 && len(newOverrider(s).policies) > 0
}

func (d *draft) addGiving(cluster string) {
	if !slices.Contains(d.record.Giving, cluster) {
		d.record.Giving = append(d.record.Giving, cluster)
	}
}

// assignment is the record of the draft's shares, which only a workload with claims has.
func assignment(w *workload, d *draft) placement.Assignment {
	if !w.claims.Any() {
		return placement.Assignment{}
	}
	return d.record.Assigned.Next(d.Spec.Clusters, d.Spec.Replicas)
}

// recordLosses has the clusters that replicas leave keep their claims, and warns that the data stays there.
func (d *draft) recordLosses(s *Snapshot, w *workload, losses []placement.Loss, fx *effects) {
	for _, loss := range losses {
		d.addGiving(loss.Cluster)
		if names := w.claims.Of(loss.From, loss.To); len(names) > 0 {
			message := fmt.Sprintf("replicas leave %s without their data, which is in these volume claims there: %s", loss.Cluster, strings.Join(names, ", "))
			fx.emit(model.Warning("VolumeClaimsLeftBehind", message, s.about(), bindings.About(d.Binding)))
		}
	}
}

// stillGiving leaves out the clusters whose moved pods have all gone. The template's whenScaled then applies there again.
func stillGiving(s *Snapshot, d *draft, fx *effects) (giving []string) {
	if len(d.record.Giving) == 0 {
		return nil
	}
	fx.follow(s.Ref)
	holders := bindings.Holders(d.Binding, d.record)
	// If the answer to a write was lost, the plan in force is behind the record, and its shares are the old ones.
	origin := s.Delivery.origin()
	current := d.record.Move == nil && origin.BindingGeneration == d.Generation
	for _, cluster := range d.record.Giving {
		lastOrder := current && s.Delivery.order(cluster).Giving && !origin.Moving.Has(ReasonMoving, cluster)
		given := lastOrder && hasGiven(s.Kind, s.Delivery.order(cluster), s.Delivery.Reports[cluster])
		if holders.Has(cluster) && !given {
			giving = append(giving, cluster)
		}
	}
	return giving
}

// hasGiven says whether a copy has come down to its share, and its other pods have gone.
func hasGiven(kind model.Kind, order delivery.Target, report delivery.Report) bool {
	// A frozen copy counts as applied at any count.
	if order.Action != delivery.Apply || report.State != delivery.Applied || !report.Fresh {
		return false
	}
	_, current := report.Copy.Ready(kind)
	return current && !kind.HasPods(report.Copy.Fields(), ptr.Deref(report.Copy.Count, 0)+1)
}

// keepingClaims has a copy keep the claims of the pods that it loses, before some other changes, which may be nil.
func keepingClaims(then lastChanges) lastChanges {
	return func(object *unstructured.Unstructured) (render.Lowered, error) {
		if podspec.DeletesClaims(object, podspec.WhenScaled) {
			if err := podspec.KeepClaimsWhenScaled(object); err != nil {
				return render.Lowered{}, err
			}
		}
		if then == nil {
			return render.Lowered{}, nil
		}
		return then(object)
	}
}
