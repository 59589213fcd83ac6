package dispatch

import (
	"hash/maphash"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/utils/ptr"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Copy is the little that is kept of an object in a member. It is immutable.
type Copy struct {
	Generation int64
	replicas.Instance
	// Status is JSON, or nil.
	Status []byte

	hub         string
	membership  types.UID
	labelled    bool
	terminating bool
	// lowered is true if it has render.LoweredAnnotation.
	lowered bool
	// hash has no Content once we have scaled the copy, since that covered the count of the last apply.
	hash render.Hash
	// owned is the set of fields that our apply still owns. Whoever changes or removes one takes it out of the set.
	owned fieldSet
	// whole is the object's JSON, if a script needs it.
	whole []byte
}

// fieldSet is a managedFields set. It is the largest part of a Copy, and most copies have the same one.
type fieldSet struct{ text unique.Handle[string] }

func fieldSetOf(text []byte) fieldSet { return fieldSet{unique.Make(string(text))} }

func (s fieldSet) String() string {
	if s == (fieldSet{}) {
		return ""
	}
	return s.text.Value()
}

func copyOf(object *unstructured.Unstructured, replicasPath []string) *Copy {
	annotations := object.GetAnnotations()
	c := &Copy{
		Generation: object.GetGeneration(), Instance: replicas.InstanceOf(object, replicasPath), terminating: object.GetDeletionTimestamp() != nil,
		hub: annotations[render.HubAnnotation], hash: render.ParseHash(annotations[render.HashAnnotation]),
		labelled: object.GetLabels()[workv1alpha2.ManagedLabel] == "true", membership: types.UID(annotations[render.MembershipAnnotation]),
		lowered: annotations[render.LoweredAnnotation] != "",
	}
	// What was decoded from JSON always encodes.
	if status, _ := object.Object["status"].(map[string]any); len(status) > 0 {
		c.Status, _ = json.Marshal(status)
	}
	for _, entry := range managedFields(object) {
		if isOurApply(entry) {
			owned, _ := json.Marshal(entry["fieldsV1"])
			c.owned = fieldSetOf(owned)
		} else if entry["manager"] == model.FieldManager && entry["subresource"] == "scale" {
			c.noteScaled()
		}
	}
	return c
}

func (c *Copy) belongsTo(hub string) bool { return c.hub == hub && c.labelled }

// isLowered is true if a hold or a window has left something to restore. c may be nil.
func (c *Copy) isLowered() bool { return c != nil && (c.lowered || c.HeldBy != "") }

func (c *Copy) noteScaled() {
	if c.hash.Shape != "" {
		c.hash.Content = ""
	}
}

func (c *Copy) scaled() bool { return c.hash.Content == "" && c.hash.Shape != "" }

// hasContent says whether the copy was last given what the user wants of it. Either may be nil.
func (c *Copy) hasContent(m *render.Manifest) bool {
	switch {
	case c == nil || m == nil:
		return false
	case c.scaled():
		return c.hash.Shape == m.Hash.Shape && ptr.Equal(c.Count, m.Count)
	}
	return c.hash.Content == m.Hash.Content
}

// has is hasContent, with the hub's own keys too.
func (c *Copy) has(m *render.Manifest) bool { return c.hasContent(m) && c.hash.Marks == m.Hash.Marks }

// follows is true if c is a later version of the same object. Either may be nil.
func (c *Copy) follows(other *Copy) bool {
	if c == nil || other == nil || c.UID != other.UID {
		return false
	}
	order, err := resourceversion.CompareResourceVersion(c.ResourceVersion, other.ResourceVersion)
	return err == nil && order > 0
}

// Ready is the kind's verdict on the copy's status.
func (c *Copy) Ready(kind model.Kind) (ready int32, current bool) {
	return kind.Ready(c.Fields(), c.Generation)
}

// HasPods says whether the copy's controller has made the pods that it asks for.
func (c *Copy) HasPods(kind model.Kind) bool {
	return kind.HasPods(c.Fields(), ptr.Deref(c.Count, 0))
}

// Fields are those of the status.
func (c *Copy) Fields() (status map[string]any) {
	_ = json.Unmarshal(c.Status, &status) // none has no fields
	return status
}

// managedFields avoids the typed accessor, which would convert every entry of every event.
func managedFields(object *unstructured.Unstructured) (entries []map[string]any) {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, "metadata", "managedFields")
	list, _ := value.([]any)
	for _, item := range list {
		if entry, ok := item.(map[string]any); ok {
			entries = append(entries, entry)
		}
	}
	return entries
}

func isOurApply(entry map[string]any) bool {
	return entry["manager"] == model.FieldManager && entry["operation"] == string(metav1.ManagedFieldsOperationApply) && entry["subresource"] == nil
}

// stamp is equal for two versions of a copy that differ in nothing that could call for a write. It is zero for no copy.
type stamp uint64

var stampSeed = maphash.MakeSeed()

func (c *Copy) stamp() stamp {
	if c == nil {
		return 0
	}
	var count int32
	if c.scaled() {
		count = ptr.Deref(c.Count, 0)
	}
	return 1 | stamp(maphash.Comparable(stampSeed, struct {
		uid         types.UID
		owned, hub  string
		hash        render.Hash
		count       int32
		terminating bool
	}{c.UID, c.owned.String(), c.hub, c.hash, count, c.terminating}))
}
