package apiserver

import (
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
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
	// direct is set for the simulation's own writes. Their new objects keep their status, their updates need no resource version,
	// and their values are trusted to have the right types.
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

func (w write) otherUID(wanted string, stored *Object) error {
	return w.conflict(fmt.Errorf("the UID in the precondition is %s, and that of the object %s", wanted, stored.UID))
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
	return s.finish(w, nil, created)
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
		return nil, w.otherUID(uid, old)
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
	return s.finish(w, old, updated)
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

// finish admits and stores a write that makes an object's next version, and returns the answer. An object that is deleted
// and that nothing holds back is gone instead, and the answer has the version of its deletion.
func (s *Server) finish(w write, old, next *Object) (*Object, error) {
	if !w.direct {
		if err := next.convert(); err != nil {
			return nil, w.invalid(validation.TypeInvalid(validation.NewPath("object"), validation.OmitValueType{}, err.Error()))
		}
	}
	change := Change{Server: s.name, Writer: w.writer, Verb: w.verb, Subresource: w.subresource, Old: old, New: next}
	if next.Terminating && !isHeldBack(next) {
		change.New = nil
	}
	if s.Admit != nil && w.writer != GarbageCollector {
		if err := s.Admit(change); err != nil {
			return nil, err
		}
	}
	switch {
	case !w.dryRun:
		s.commit(change)
	case old != nil:
		next = next.atVersion(old.Version)
	}
	return w.answer(next), nil
}

func (w write) answer(o *Object) *Object {
	if w.subresource == scaleSubresource {
		return scaleOf(o)
	}
	return o
}
