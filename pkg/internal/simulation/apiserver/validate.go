package apiserver

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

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
		return w.otherUID(uid, old)
	}
	return w.invalid(validation.Invalid(validation.NewPath("metadata", "uid"), uid, "field is immutable"))
}

// validate makes the few checks that Tideway can run into. For a new object, old is nil.
func (w write) validate(old *Object, content map[string]any) error {
	if w.kind.scale != nil {
		value := lookUp(content, w.kind.scale.spec...)
		if count, isInteger := value.(int64); value != nil && !isInteger || count < 0 {
			return w.invalid(validation.Invalid(validation.NewPath("spec", "replicas"), value, "must be an integer greater than or equal to 0"))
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
