package apiserver

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

const statusSubresource, scaleSubresource = "status", "scale"

// serverMetadata are the fields of the metadata that only the server sets.
var serverMetadata = []string{"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"}

var errModified = errors.New("the object has been modified; please apply your changes to the latest version and try again")

// write is one attempt to change one object.
type write struct {
	kind                         *kind
	namespace, name, subresource string
	verb                         Verb
	// writer is for the Change, and manager for managedFields.
	writer, manager string
	dryRun, force   bool
	// direct is set for a Writer, whose new objects keep their status, and whose updates need no resource version.
	direct bool
	// applied are the fields that an apply claims.
	applied *fieldSet
}

func (w write) ref() model.Ref {
	return model.Ref{GroupKind: w.kind.GroupKind, Namespace: w.namespace, Name: w.name}
}

func (w write) notFound() error { return apierrors.NewNotFound(w.kind.resource(), w.name) }

func (w write) conflict(cause error) error {
	return apierrors.NewConflict(w.kind.resource(), w.name, cause)
}

func (w write) invalid(cause *validation.Error) error {
	return apierrors.NewInvalid(w.kind.GroupKind, w.name, validation.ErrorList{cause})
}

// now is in whole seconds, as stored times are.
func (s *Server) now() time.Time { return s.clock.Now().Truncate(time.Second) }

func formatTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func (s *Server) create(w write, content map[string]any) (*Object, error) {
	metadata := asMap(content["metadata"])
	if prefix := asString(metadata["generateName"]); w.name == "" && prefix != "" {
		w.name = fmt.Sprintf("%s%05d", prefix, s.created+1)
	}
	if w.name == "" {
		return nil, w.invalid(validation.Required(validation.NewPath("metadata", "name"), "name or generateName is required"))
	}
	if err := s.checkPlaceFor(w); err != nil {
		return nil, err
	}
	if asString(metadata["resourceVersion"]) != "" {
		return nil, apierrors.NewInternalError(errors.New("resourceVersion should not be set on objects to be created"))
	}

	content = w.identified(content, nil)
	if w.kind.is(hasStatus) && !w.direct {
		delete(content, "status")
	}
	content = w.kind.normalize(content, nil)
	if err := w.validate(nil, content); err != nil {
		return nil, err
	}
	managers, err := w.nextManagers(nil, nil, content, s.now())
	if err != nil {
		return nil, err
	}
	metadata = asMap(content["metadata"])
	metadata["uid"], metadata["creationTimestamp"] = fmt.Sprintf("%s-%d", s.name, s.created+1), formatTime(s.now())
	if w.kind.is(hasGeneration) {
		metadata["generation"] = int64(1)
	}
	created := s.nextVersion(w.kind, content, managers)
	if s.Get(w.ref()) != nil {
		return nil, apierrors.NewAlreadyExists(w.kind.resource(), w.name)
	}
	if !w.dryRun {
		s.created++
	}
	return s.admitAndCommit(w, nil, created)
}

// checkPlaceFor refuses a new object whose namespace or CRD is missing or terminating.
func (s *Server) checkPlaceFor(w write) error {
	if w.kind.is(custom) {
		if definition := s.Get(model.Ref{GroupKind: definitionKind, Name: w.kind.resource().String()}); definition.Terminating {
			return apierrors.NewForbidden(w.kind.resource(), w.name, errors.New("create not allowed while custom resource definition is terminating"))
		}
	}
	if !w.kind.is(namespaced) {
		return nil
	}
	namespace := s.Get(model.Ref{GroupKind: namespaceKind, Name: w.namespace})
	if namespace == nil {
		return apierrors.NewNotFound(corev1.Resource("namespaces"), w.namespace)
	}
	if !namespace.Terminating {
		return nil
	}
	err := apierrors.NewForbidden(w.kind.resource(), w.name, fmt.Errorf("unable to create new content in namespace %s because it is being terminated", w.namespace))
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{
		Type: corev1.NamespaceTerminatingCause, Message: fmt.Sprintf("namespace %s is being terminated", w.namespace), Field: "metadata.namespace",
	}}
	return err
}

// identified returns a shallow copy of content that names the write's object, with the server's metadata as it was.
func (w write) identified(content, oldMetadata map[string]any) map[string]any {
	metadata := clone(asMap(content["metadata"]))
	metadata["name"], metadata["namespace"] = w.name, w.namespace
	for _, name := range serverMetadata {
		setOrDelete(metadata, name, oldMetadata[name])
	}
	setOrDelete(metadata, "managedFields", oldMetadata["managedFields"])
	content = with(content, "metadata", metadata)
	content["apiVersion"], content["kind"] = w.kind.groupVersion().String(), w.kind.Kind
	return content
}

func (k *kind) normalize(content, old map[string]any) map[string]any {
	if k.GroupKind == definitionKind {
		content = established(content)
	}
	return asMap(k.shape.normalize(content, old))
}

// update replaces an object, or one of its subresources.
func (s *Server) update(w write, content map[string]any) (*Object, error) {
	old := s.Get(w.ref())
	if old == nil {
		return nil, w.notFound()
	}
	if uid := asString(lookUp(content, "metadata", "uid")); uid != "" && uid != string(old.UID) {
		return nil, w.conflict(fmt.Errorf("the UID in the precondition is %s, and that of the object %s", uid, old.UID))
	}
	needsVersion := w.kind.is(custom) && !w.direct && w.subresource != scaleSubresource
	if needsVersion && asString(lookUp(content, "metadata", "resourceVersion")) == "" {
		return nil, w.invalid(validation.Invalid(validation.NewPath("metadata", "resourceVersion"), 0, "must be specified for an update"))
	}
	return s.replace(w, old, content)
}

// replace is the end of every update, patch and apply: content is what the object or its subresource should become.
func (s *Server) replace(w write, old *Object, content map[string]any) (*Object, error) {
	if err := w.checkIdentity(old, asMap(content["metadata"])); err != nil {
		return nil, err
	}
	managers := old.managers
	switch w.subresource {
	case statusSubresource:
		content = with(old.Content, "status", content["status"])
	case scaleSubresource:
		content = withScale(old, content)
	default:
		managers = requestedManagers(old, content)
		content = w.identified(content, old.metadata())
		if w.kind.is(hasStatus) {
			setOrDelete(content, "status", old.Content["status"])
		}
	}
	content = w.kind.normalize(content, old.Content)
	if err := w.validate(old, content); err != nil {
		return nil, err
	}
	managers, err := w.nextManagers(managers, old.Content, content, s.now())
	if err != nil {
		return nil, err
	}
	if identical(content, old.Content) && slices.Equal(managers, old.managers) {
		return w.answer(old), nil
	}

	metadata := clone(asMap(content["metadata"]))
	if w.kind.raisesGeneration(old.Content, content) {
		metadata["generation"] = old.Generation + 1
	}
	updated := s.nextVersion(w.kind, with(content, "metadata", metadata), managers)
	if updated.Terminating && !isHeldBack(updated) {
		return s.admitAndCommit(w, old, nil)
	}
	return s.admitAndCommit(w, old, updated)
}

func (w write) checkIdentity(old *Object, metadata map[string]any) error {
	if name := asString(metadata["name"]); name != "" && name != old.Name {
		return apierrors.NewBadRequest(fmt.Sprintf("the name of the object (%s) does not match the name on the URL (%s)", name, old.Name))
	}
	if version := asString(metadata["resourceVersion"]); version != "" && version != old.metadata()["resourceVersion"] {
		return w.conflict(errModified)
	}
	uid := asString(metadata["uid"])
	switch {
	case uid == "" || uid == string(old.UID):
		return nil
	case w.subresource == statusSubresource && w.kind.is(custom):
		return nil // a real server discards all but the status before it looks
	case w.subresource == scaleSubresource:
		return w.conflict(fmt.Errorf("the UID in the precondition is %s, and that of the object %s", uid, old.UID))
	}
	return w.invalid(validation.Invalid(validation.NewPath("metadata", "uid"), uid, "field is immutable"))
}

// validate makes the few checks that Tideway can run into. For a new object, old is nil.
func (w write) validate(old *Object, content map[string]any) error {
	if w.kind.scale != nil {
		if count, _ := lookUp(content, w.kind.scale.spec...).(int64); count < 0 {
			return w.invalid(validation.Invalid(validation.NewPath("spec", "replicas"), count, "must be greater than or equal to 0"))
		}
	}
	if old == nil {
		return nil
	}
	for _, name := range w.kind.immutable {
		if !equal(old.Field("spec", name), lookUp(content, "spec", name)) {
			return w.invalid(validation.Invalid(validation.NewPath("spec", name), validation.OmitValueType{}, "field is immutable"))
		}
	}
	for _, finalizer := range asList(lookUp(content, "metadata", "finalizers")) {
		if old.Terminating && !slices.Contains(old.finalizers(), finalizer) {
			return w.invalid(validation.Forbidden(validation.NewPath("metadata", "finalizers"), "no new finalizers can be added if the object is being deleted"))
		}
	}
	return nil
}

// raisesGeneration takes two contents of which the second was normalized against the first.
func (k *kind) raisesGeneration(old, content map[string]any) bool {
	if !k.is(hasGeneration) {
		return false
	}
	if k.GroupKind == deploymentKind && !identical(lookUp(old, "metadata", "annotations"), lookUp(content, "metadata", "annotations")) {
		return true
	}
	for _, fields := range []map[string]any{old, content} {
		for name := range fields {
			counts := name != "metadata" && (name != "status" || !k.is(hasStatus))
			if counts && !identical(old[name], content[name]) {
				return true
			}
		}
	}
	return false
}

// nextVersion completes a content whose top level and metadata the caller has just made.
func (s *Server) nextVersion(k *kind, content map[string]any, managers []*manager) *Object {
	metadata := asMap(content["metadata"])
	metadata["resourceVersion"] = formatVersion(s.version + 1)
	setOrDelete(metadata, "managedFields", managedFieldsContent(managers))
	return newObject(k, content, s.version+1, managers)
}

// admitAndCommit returns the answer to the write. If the object is gone, that is its last state at the version of its deletion.
func (s *Server) admitAndCommit(w write, old, next *Object) (*Object, error) {
	change := Change{Server: s.name, Writer: w.writer, Verb: w.verb, Subresource: w.subresource, Old: old, New: next}
	if s.Admit != nil && w.writer != GarbageCollector {
		if err := s.Admit(change); err != nil {
			return nil, err
		}
	}
	if next == nil {
		next = old.atVersion(s.version + 1)
	}
	if !w.dryRun {
		s.commit(change)
	}
	return w.answer(next), nil
}

func (w write) answer(o *Object) *Object {
	if w.subresource == scaleSubresource {
		return scaleOf(o)
	}
	return o
}

func (s *Server) delete(w write, options metav1.DeleteOptions) (*Object, error) {
	old := s.Get(w.ref())
	if old == nil {
		return nil, w.notFound()
	}
	if wanted := options.Preconditions; wanted != nil {
		if wanted.UID != nil && *wanted.UID != old.UID {
			return nil, w.conflict(fmt.Errorf("the UID in the precondition is %s, and that of the object %s", *wanted.UID, old.UID))
		}
		if wanted.ResourceVersion != nil && *wanted.ResourceVersion != formatVersion(old.Version) {
			return nil, w.conflict(errModified)
		}
	}
	if old.Terminating {
		return old, nil
	}

	metadata := clone(old.metadata())
	metadata["deletionTimestamp"], metadata["deletionGracePeriodSeconds"] = formatTime(s.now()), int64(0)
	if old.Generation > 0 {
		metadata["generation"] = old.Generation + 1
	}
	if finalizer := finalizerForDeletion(old, options); finalizer != "" && !slices.Contains(old.finalizers(), any(finalizer)) {
		metadata["finalizers"] = append(slices.Clip(old.finalizers()), finalizer)
	}
	content := with(old.Content, "metadata", metadata)
	if old.GroupKind == namespaceKind {
		content["status"] = map[string]any{"phase": string(corev1.NamespaceTerminating)}
	}
	terminating := s.nextVersion(w.kind, content, old.managers)
	if !isHeldBack(terminating) {
		return s.admitAndCommit(w, old, nil)
	}
	return s.admitAndCommit(w, old, terminating)
}

// finalizerForDeletion returns the finalizer that the server itself adds, if any.
func finalizerForDeletion(o *Object, options metav1.DeleteOptions) string {
	policy := metav1.DeletePropagationBackground
	if options.PropagationPolicy != nil {
		policy = *options.PropagationPolicy
	} else if o.GroupKind == jobKind {
		policy = metav1.DeletePropagationOrphan
	}
	switch {
	case o.GroupKind == definitionKind:
		return apiextensionsv1.CustomResourceCleanupFinalizer
	case policy == metav1.DeletePropagationOrphan:
		return metav1.FinalizerOrphanDependents
	case policy == metav1.DeletePropagationForeground:
		return metav1.FinalizerDeleteDependents
	}
	return ""
}

// isHeldBack is true if finalizers keep a deleted object.
func isHeldBack(o *Object) bool { return len(o.finalizers()) > 0 || awaitsEmptying(o) }

// awaitsEmptying is true for a namespace that still has the finalizer in its spec.
func awaitsEmptying(o *Object) bool {
	return o.GroupKind == namespaceKind && len(asList(o.Field("spec", "finalizers"))) > 0
}
