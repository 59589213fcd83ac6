package binding

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/setup/install"
)

const (
	lastPlacementKey = "placement.json"
	// lastPlacementLabel has the workload's namespace.
	lastPlacementLabel = "tideway.io/volumes-of"
	// mostLastPlacements bounds what one namespace can leave in the hub's own.
	mostLastPlacements = 200
)

// lastPlacement is where a deleted workload left its volume claims. A ConfigMap holds it until a workload of the same kind
// and name is created, or the namespace is deleted.
type lastPlacement struct {
	Placement    *policyv1alpha1.Placement `json:"placement"`
	AffinityName string                    `json:"affinityName,omitempty"`
	Shares       map[string]int32          `json:"shares"`
	Volumes      placement.Volumes         `json:"volumes,omitzero"`
}

// keepsLastPlacement leaves out Jobs and other kinds without a scale, whose names are seldom used twice.
func (p *pass) keepsLastPlacement() bool { return p.ref.Namespace != "" && p.kind.ReplicasPath != nil }

func (p *pass) lastPlacementMap() *corev1.ConfigMap {
	id := sha256.Sum256(fmt.Appendf(nil, "%s/%s/%s", p.ref.GroupKind, p.ref.Namespace, p.ref.Name))
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: install.Namespace, Name: fmt.Sprintf("tideway-volumes-%x", id[:16])}}
}

// saveLastPlacement comes before a binding goes with its template. Only that of a workload with claims has an assignment.
func (p *pass) saveLastPlacement(ctx context.Context, b *bindings.Binding) error {
	shares := p.record.Assigned.Shares
	if len(shares) == 0 || !p.keepsLastPlacement() || p.rehearsal {
		return nil
	}
	var namespace corev1.Namespace
	if err := p.server.Get(ctx, client.ObjectKey{Name: p.ref.Namespace}, &namespace); err != nil || namespace.DeletionTimestamp != nil {
		return client.IgnoreNotFound(err)
	}
	text, err := json.Marshal(lastPlacement{
		Placement: appliedPlacement(b), AffinityName: b.Annotations[bindings.AffinityAnnotation],
		Shares: shares, Volumes: p.record.Volumes.BeginningWith(shares),
	})
	if err != nil {
		return err
	}
	stored := p.lastPlacementMap()
	_, err = controllerutil.CreateOrUpdate(ctx, p.Live, stored, func() error {
		stored.Labels = map[string]string{lastPlacementLabel: p.ref.Namespace}
		stored.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Namespace", Name: namespace.Name, UID: namespace.UID}}
		stored.Data = map[string]string{"workload": p.ref.String(), lastPlacementKey: string(text)}
		return nil
	})
	if err == nil {
		err = p.pruneLastPlacements(ctx)
	}
	if err != nil {
		err = fmt.Errorf("recording where the volume claims stay: %w", err)
	}
	// A quota or an admission rule will not change its mind, and must not keep the binding for ever.
	if apierrors.IsForbidden(err) {
		p.Events.Warning("VolumeClaimsLeftBehind", err.Error(), bindings.About(b))
		return nil
	}
	return err
}

// pruneLastPlacements deletes the oldest of a namespace's records that are past the limit.
func (p *pass) pruneLastPlacements(ctx context.Context) error {
	var all corev1.ConfigMapList
	if err := p.Live.List(ctx, &all, client.InNamespace(install.Namespace), client.MatchingLabels{lastPlacementLabel: p.ref.Namespace}); err != nil {
		return err
	}
	for _, stored := range oldestPast(mostLastPlacements, all.Items) {
		if err := p.Live.Delete(ctx, &stored); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// oldestPast returns the records that must go for no more than some to be left. It sorts its argument.
func oldestPast(most int, records []corev1.ConfigMap) []corev1.ConfigMap {
	slices.SortStableFunc(records, func(a, b corev1.ConfigMap) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	return records[:max(0, len(records)-most)]
}

// returnToVolumes starts a first placement from the last placement of a deleted workload of the same name, if there is one.
func (p *pass) returnToVolumes(ctx context.Context, b *bindings.Binding) error {
	if !p.claims.Any() || !p.keepsLastPlacement() || len(b.Spec.Clusters) > 0 || appliedPlacement(b) != nil {
		return nil
	}
	stored := p.lastPlacementMap()
	err := p.server.Get(ctx, client.ObjectKeyFromObject(stored), stored)
	if apierrors.IsNotFound(err) || p.rehearsal && apierrors.IsForbidden(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("looking for the volume claims of an earlier workload: %w", err)
	}
	var last lastPlacement
	if err := json.Unmarshal([]byte(stored.Data[lastPlacementKey]), &last); err != nil {
		err = fmt.Errorf("ConfigMap %s/%s says where its volume claims are, and cannot be read; mend or delete it: %w", stored.Namespace, stored.Name, err)
		p.Events.Warning("ApplyPolicyFailed", err.Error(), p.about())
		return err
	}
	in, err := p.input(ctx, b)
	if err != nil {
		return err
	}
	var returnable []string
	if equality.Semantic.DeepEqual(last.Placement, b.Spec.Placement) {
		in.AffinityName = last.AffinityName
		returnable = placement.Returnable(in)
	}
	p.resume(b, last, returnable)
	if !p.rehearsal {
		p.afterwards(func() {
			if err := p.Live.Delete(ctx, stored); client.IgnoreNotFound(err) != nil {
				ctrl.LoggerFrom(ctx).Error(err, "Cannot delete the record of a last placement", "configMap", stored.Name)
			}
		})
	}
	return nil
}

// resume makes a new binding look as if its workload had been scaled to zero, and not deleted. The clusters that it may
// not return to count as having left, so that the placement warns of the claims there.
func (p *pass) resume(b *bindings.Binding, last lastPlacement, returnable []string) {
	p.record.Volumes, p.record.Left = last.Volumes, map[string]int32{}
	for _, cluster := range slices.Sorted(maps.Keys(last.Shares)) {
		switch {
		case slices.Contains(returnable, cluster):
			b.Spec.Clusters = append(b.Spec.Clusters, workv1alpha2.TargetCluster{Name: cluster})
		case render.Retains(p.template):
			p.record.Left[cluster] = 0 // there is no count for other members to take over
		default:
			p.record.Left[cluster] = last.Shares[cluster]
		}
	}
	if len(b.Spec.Clusters) == 0 {
		return
	}
	p.returning = namesOf(b.Spec.Clusters)
	noteAppliedPlacement(b)
	annotate(b, bindings.AffinityAnnotation, last.AffinityName)
	message := "an earlier workload of this name left its volume claims in " + strings.Join(p.returning, ", ") +
		", so it starts there; to move it, change its placement"
	p.afterwards(func() { p.Events.Normal("ReturnedToVolumeClaims", message, p.about(), bindings.About(b)) })
}
