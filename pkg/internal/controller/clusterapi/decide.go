package clusterapi

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	capi "sigs.k8s.io/cluster-api/api/core/v1beta2"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/setup/join"
)

const (
	// originAnnotation holds the origin of a Cluster that this controller joined. No other is ever changed or unjoined.
	originAnnotation = "tideway.io/cluster-api"
	// joinLabel, when "false" on Cluster API's cluster, keeps it from being joined.
	joinLabel = "tideway.io/join"
)

// origin ties a member to Cluster API's object.
type origin struct {
	// Management is the UID of the management cluster's kube-system.
	Management types.UID `json:"management"`
	Namespace  string    `json:"namespace"`
	Name       string    `json:"name"`
	UID        types.UID `json:"uid"`
	// Paused is true if the object was, when last seen. clusterctl move pauses what it then deletes.
	Paused bool `json:"paused,omitempty"`
	// Labels are the keys that were copied.
	Labels []string `json:"labels,omitempty"`
}

func originOf(member *clusterv1alpha1.Cluster) (o origin, ours bool) {
	err := json.Unmarshal([]byte(member.Annotations[originAnnotation]), &o)
	return o, err == nil && o.Namespace != "" && o.Name != ""
}

func (o origin) key() types.NamespacedName {
	return types.NamespacedName{Namespace: o.Namespace, Name: o.Name}
}

// observation is a management cluster's answer. cluster is nil if it has no such object.
type observation struct {
	management types.UID
	cluster    *capi.Cluster
}

func (s observation) paused() bool {
	return ptr.Deref(s.cluster.Spec.Paused, false) || metav1.HasAnnotation(s.cluster.ObjectMeta, capi.PausedAnnotation)
}

func (s observation) joinable() bool {
	c := s.cluster
	return c != nil && c.DeletionTimestamp == nil && !s.paused() && c.Labels[joinLabel] != "false" &&
		(ptr.Deref(c.Status.Initialization.ControlPlaneInitialized, false) || meta.IsStatusConditionTrue(c.Status.Conditions, capi.ClusterControlPlaneInitializedCondition))
}

// setLabelsAndOrigin gives a member its origin and the cluster's labels. Labels that others gave it stay.
func (s observation) setLabelsAndOrigin(member *clusterv1alpha1.Cluster) {
	before, _ := originOf(member)
	for _, key := range before.Labels {
		delete(member.Labels, key)
	}
	member.Labels = labels.Merge(member.Labels, s.cluster.Labels)
	text, _ := json.Marshal(origin{ // strings always encode
		Management: s.management, Namespace: s.cluster.Namespace, Name: s.cluster.Name, UID: s.cluster.UID,
		Paused: s.paused(), Labels: slices.Sorted(maps.Keys(s.cluster.Labels)),
	})
	metav1.SetMetaDataAnnotation(&member.ObjectMeta, originAnnotation, string(text))
}

type step string

const (
	stepNone   step = "none"
	stepJoin   step = "join"
	stepUpdate step = "update"
	stepUnjoin step = "unjoin"
	// stepKeep is for a member whose object is missing without having been deleted for good.
	stepKeep step = "keep"
)

// decide takes the member that was joined for an object of this name, or nil.
func decide(seen observation, member *clusterv1alpha1.Cluster) step {
	if member == nil && seen.joinable() {
		return stepJoin
	} else if member == nil || member.DeletionTimestamp != nil {
		return stepNone
	}
	from, _ := originOf(member)
	token := meta.FindStatusCondition(member.Status.Conditions, join.TokenCondition)
	same := seen.cluster != nil && seen.cluster.UID == from.UID
	switch moved := from.Paused || from.Management != seen.management; {
	case same && seen.cluster.DeletionTimestamp != nil && !seen.paused(), !same && !moved:
		return stepUnjoin
	case seen.joinable() && (!same || token != nil && token.Reason == join.TokenExpired):
		return stepJoin // which refuses if the kubeconfig leads to another cluster than the member
	case !same:
		return stepKeep
	}
	return stepUpdate
}

// namesFor are the names that a member may get, the best first. The last is unique.
func namesFor(key types.NamespacedName) []string {
	long := strings.ReplaceAll(key.Name, ".", "-") + "-" + key.Namespace
	sum := sha256.Sum256([]byte(key.String()))
	unique := fmt.Sprintf("%.*s-%x", clusterv1alpha1.MaxNameLength-9, long, sum[:4])
	return slices.DeleteFunc([]string{key.Name, long, unique}, func(name string) bool { return !join.ValidName(name) })
}
