package simulated

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
)

// answerForOne handles the verbs that concern a single object.
func (m *Member) answerForOne(q *request) (runtime.Object, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	old := m.table(q.kind).objects[q.ObjectName]
	mayCreate := (q.verb == "create" || q.verb == "apply") && q.subresource == ""
	switch {
	case q.verb == "deletecollection":
		return nil, apierrors.NewMethodNotSupported(q.kind.resource, q.verb)
	case old == nil && !mayCreate:
		return nil, apierrors.NewNotFound(q.kind.resource, q.Name)
	case q.verb == "get":
		return old, nil
	case q.verb == "delete":
		return m.delete(q, old)
	case q.Namespace != "" && m.find(namespacesPath, cache.ObjectName{Name: q.Namespace}) == nil:
		return nil, apierrors.NewNotFound(m.catalog.kinds[namespacesPath].resource, q.Namespace)
	}

	write := q.update
	if q.verb == "apply" {
		write = q.apply
	}
	next, err := write(old)
	if err != nil {
		return nil, err
	}
	next.SetNamespace(q.Namespace)
	if old == nil && m.table(q.kind).objects[cache.MetaObjectToName(next)] != nil {
		return nil, apierrors.NewAlreadyExists(q.kind.resource, next.GetName())
	}
	m.save(q.kind, old, next)
	return next, nil
}

func (m *Member) delete(q *request, old object) (runtime.Object, error) {
	var options metav1.DeleteOptions
	if len(q.body) > 0 {
		if err := decode(q.body, &options); err != nil {
			return nil, err
		}
	}
	wanted := ptr.Deref(options.Preconditions, metav1.Preconditions{})
	if err := q.checkPreconditions(old, ptr.Deref(wanted.UID, ""), ptr.Deref(wanted.ResourceVersion, "")); err != nil {
		return nil, err
	}
	last := old.DeepCopyObject().(object)
	m.commit(q.kind, change{old: old, next: last, deleted: true})
	return last, nil
}

// apply returns what a server-side apply makes of old, which is nil for a creation.
func (q *request) apply(old object) (object, error) {
	text, err := yaml.ToJSON(q.body)
	if err != nil {
		return nil, err
	}
	sent := &unstructured.Unstructured{}
	if err := sent.UnmarshalJSON(text); err != nil {
		return nil, err
	}
	if err := q.checkPreconditions(old, sent.GetUID(), sent.GetResourceVersion()); err != nil {
		return nil, err
	}
	live, err := q.orBlank(old)
	if err != nil {
		return nil, err
	}
	merged, err := q.kind.managers[q.subresource].Apply(live, sent, q.manager(), q.query.Get("force") == "true")
	if err != nil {
		return nil, err
	}
	return merged.(object), nil
}

// update is like apply, for a create, an update or a patch.
func (q *request) update(old object) (object, error) {
	body, err := q.wholeObject(old)
	if err != nil {
		return nil, err
	}
	next, err := q.kind.blank()
	if err != nil {
		return nil, err
	}
	if err := decode(body, next); err != nil {
		return nil, err
	}
	if err := q.checkPreconditions(old, next.GetUID(), next.GetResourceVersion()); err != nil {
		return nil, err
	}
	live, err := q.orBlank(old)
	if err != nil {
		return nil, err
	}
	// The status subresource changes only the status, and the object itself all but that.
	switch status := field(next, "Status"); {
	case !status.IsValid():
	case q.subresource == "status":
		next = live.DeepCopyObject().(object)
		field(next, "Status").Set(status)
	default:
		status.Set(field(live, "Status"))
	}
	next.GetObjectKind().SetGroupVersionKind(q.kind.GroupVersionKind)
	return q.kind.managers[q.subresource].UpdateNoErrors(live, next, q.manager()).(object), nil
}

// wholeObject returns the request's body, or for a patch what that makes of old.
func (q *request) wholeObject(old object) ([]byte, error) {
	if q.verb != "patch" {
		return q.body, nil
	}
	before, err := json.Marshal(old)
	if err != nil {
		return nil, err
	}
	switch q.patchType() {
	case types.MergePatchType:
		return jsonpatch.MergePatch(before, q.body)
	case types.StrategicMergePatchType:
		return strategicpatch.StrategicMergePatch(before, q.body, old)
	default:
		return nil, fmt.Errorf("patches of the type %s are not simulated", q.patchType())
	}
}

// checkPreconditions lets a write with a version create an object, as Kubernetes does for an apply.
func (q *request) checkPreconditions(old object, uid types.UID, version string) error {
	otherUID := uid != "" && (old == nil || uid != old.GetUID())
	otherVersion := version != "" && old != nil && version != old.GetResourceVersion()
	if otherUID || otherVersion {
		return apierrors.NewConflict(q.kind.resource, q.Name, errors.New("the object has been modified"))
	}
	return nil
}

func (q *request) orBlank(o object) (object, error) {
	if o != nil {
		return o, nil
	}
	return q.kind.blank()
}

func (q *request) manager() string {
	program, _, _ := strings.Cut(q.UserAgent(), "/")
	return cmp.Or(q.query.Get("fieldManager"), program)
}

func decode(body []byte, into runtime.Object) error {
	return runtime.DecodeInto(scheme.Codecs.UniversalDeserializer(), body, into)
}
