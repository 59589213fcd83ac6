package model

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// About refers to an object.
func About(gvk schema.GroupVersionKind, object metav1.Object) corev1.ObjectReference {
	return corev1.ObjectReference{
		APIVersion: gvk.GroupVersion().String(), Kind: gvk.Kind,
		Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(),
	}
}

// Event is a Kubernetes Event that a decider asks for.
type Event struct {
	// Type is corev1.EventTypeNormal or corev1.EventTypeWarning.
	Type, Reason, Message string
	About                 []corev1.ObjectReference
}

// Normal is an Event about a decision or a success.
func Normal(reason, message string, about ...corev1.ObjectReference) Event {
	return Event{Type: corev1.EventTypeNormal, Reason: reason, Message: message, About: about}
}

// Warning is an Event about a failure.
func Warning(reason, message string, about ...corev1.ObjectReference) Event {
	return Event{Type: corev1.EventTypeWarning, Reason: reason, Message: message, About: about}
}
