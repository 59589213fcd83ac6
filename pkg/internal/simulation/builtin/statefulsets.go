package builtin

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
)

func (c *Cluster) syncStatefulSet(w *workload, set *apiserver.Object) {
	first := int(set.Int("spec", "ordinals", "start"))
	end := first + int(set.Int("spec", "replicas"))
	for _, p := range w.pods {
		c.syncClaims(set, p.ordinal)
	}
	for _, p := range slices.Clone(w.pods) {
		if p.ordinal < first || p.ordinal >= end {
			c.removePod(w, p)
			c.releaseClaims(set, p.ordinal)
		}
	}
	c.replaceOutdatedPod(w, set)

	parallel := set.Text("spec", "podManagementPolicy") == "Parallel"
	for ordinal := first; ordinal < end; ordinal++ {
		i := slices.IndexFunc(w.pods, func(p *pod) bool { return p.ordinal == ordinal })
		if i < 0 {
			c.syncClaims(set, ordinal)
			c.addPod(w, ordinal)
		}
		if !parallel && (i < 0 || !w.pods[i].ready) {
			break
		}
	}

	ready, updated := w.count(isReady), w.count(w.isUpdated)
	if w.settled == nil || updated == len(w.pods) && ready == len(w.pods) {
		w.settled = w.revision
	}
	c.setStatus(w.Ref, map[string]any{
		"observedGeneration": set.Generation, "replicas": len(w.pods), "readyReplicas": ready, "availableReplicas": ready, "updatedReplicas": updated,
		"currentReplicas": w.count(func(p *pod) bool { return p.revision.hash == w.settled.hash }),
		"currentRevision": w.Name + "-" + w.settled.hash, "updateRevision": w.Name + "-" + w.revision.hash,
	})
}

// replaceOutdatedPod removes the highest pod of an earlier revision, once the updated ones are ready.
func (c *Cluster) replaceOutdatedPod(w *workload, set *apiserver.Object) {
	starting := slices.ContainsFunc(w.pods, func(p *pod) bool { return w.isUpdated(p) && !p.ready })
	if starting || set.Text("spec", "updateStrategy", "type") == "OnDelete" {
		return
	}
	var highest *pod
	for _, p := range w.pods {
		rolls := p.ordinal >= int(set.Int("spec", "updateStrategy", "rollingUpdate", "partition"))
		if rolls && !w.isUpdated(p) && (highest == nil || p.ordinal > highest.ordinal) {
			highest = p
		}
	}
	if highest != nil {
		c.removePod(w, highest)
	}
}

func claimTemplates(set *apiserver.Object) []any {
	templates, _ := set.Field("spec", "volumeClaimTemplates").([]any)
	return templates
}

func claimOf(set *apiserver.Object, template any, ordinal int) model.Ref {
	name, _, _ := unstructured.NestedString(template.(map[string]any), "metadata", "name")
	return model.Ref{GroupKind: claimKind, Namespace: set.Namespace, Name: fmt.Sprintf("%s-%s-%d", name, set.Name, ordinal)}
}

func deletesClaims(set *apiserver.Object, when string) bool {
	return set.Text("spec", "persistentVolumeClaimRetentionPolicy", when) == "Delete"
}

// syncClaims makes a pod's claims, and has the set own them exactly if they are to go with it. As in Kubernetes, the claims
// of a pod that has gone keep the owners that they had.
func (c *Cluster) syncClaims(set *apiserver.Object, ordinal int) {
	for _, template := range claimTemplates(set) {
		ref := claimOf(set, template, ordinal)
		claim := c.Server.Get(ref)
		var owners []any
		if claim != nil {
			stored, _ := claim.Field("metadata", "ownerReferences").([]any)
			owners = slices.DeleteFunc(slices.Clone(stored), func(owner any) bool { return owner.(map[string]any)["uid"] == string(set.UID) })
		}
		if deletesClaims(set, "whenDeleted") {
			owners = append(owners, ownerReference(set))
		}
		// Both writes are refused in a namespace that is being deleted.
		switch {
		case claim == nil:
			_, _ = c.writer.Create(&unstructured.Unstructured{Object: map[string]any{
				"apiVersion": "v1", "kind": "PersistentVolumeClaim", "spec": template.(map[string]any)["spec"], "status": map[string]any{"phase": "Bound"},
				"metadata": map[string]any{"namespace": ref.Namespace, "name": ref.Name, "labels": set.Field("spec", "selector", "matchLabels"), "ownerReferences": owners},
			}})
		case claim.OwnedBy(set) != deletesClaims(set, "whenDeleted"):
			_, _ = c.writer.Patch(ref, map[string]any{"metadata": map[string]any{"ownerReferences": owners}})
		}
	}
}

// releaseClaims deletes the claims of a pod that a decrease has removed, if the set asks for that.
func (c *Cluster) releaseClaims(set *apiserver.Object, ordinal int) {
	if !deletesClaims(set, "whenScaled") {
		return
	}
	for _, template := range claimTemplates(set) {
		_ = c.writer.Delete(claimOf(set, template, ordinal)) // it may be gone already
	}
}
