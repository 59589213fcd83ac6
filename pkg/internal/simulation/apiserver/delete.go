package apiserver

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (s *Server) delete(w write, options metav1.DeleteOptions) (*Object, error) {
	old := s.Get(w.ref())
	if old == nil {
		return nil, w.notFound()
	}
	if wanted := options.Preconditions; wanted != nil {
		if wanted.UID != nil && *wanted.UID != old.UID {
			return nil, w.otherUID(string(*wanted.UID), old)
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
	return s.finish(w, old, s.nextVersion(w.kind, content, old.managers))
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
