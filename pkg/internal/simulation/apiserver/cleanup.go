package apiserver

import (
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// GarbageCollector is the Writer of the changes that Cleanups make.
const GarbageCollector = "garbage-collector"

// Cleanup is one write that Kubernetes would make by itself after a deletion: of the garbage collector, or for a namespace
// or CRD that is being deleted.
type Cleanup struct {
	// Object is what it changes.
	Object *Object

	server *Server
	action cleanupAction
	// subject is the UID of an owner, or a finalizer.
	subject string
}

type cleanupAction string

const (
	deleteDependent   cleanupAction = "delete the ownerless"
	deleteContent     cleanupAction = "delete, with its namespace or CRD,"
	removeOwner       cleanupAction = "remove an owner of"
	removeFinalizer   cleanupAction = "remove a finalizer of"
	finalizeNamespace cleanupAction = "finish deleting"
)

// String describes it for a history.
func (c Cleanup) String() string {
	return fmt.Sprintf("%s: %s %v", c.server.name, c.action, c.Object.Ref)
}

// Cleanups returns those that are due, in a stable order. It is cheap while nothing is being deleted. The slice must not be
// modified.
func (s *Server) Cleanups() []Cleanup {
	if s.cleanupsStale {
		s.cleanups, s.cleanupsStale = s.findCleanups(), false
	}
	return s.cleanups
}

// CleanUp runs Cleanups until none is left.
func (s *Server) CleanUp() {
	for len(s.Cleanups()) > 0 {
		s.Cleanups()[0].Run()
	}
}

// Run makes the write, unless it is no longer due.
func (c Cleanup) Run() {
	s, o := c.server, c.Object
	if !slices.Contains(s.Cleanups(), c) {
		return
	}
	w := write{kind: o.kind, namespace: o.Namespace, name: o.Name, verb: Patch, writer: GarbageCollector, direct: true}
	var err error
	switch c.action {
	case deleteDependent, deleteContent:
		w.verb = Delete
		_, err = s.delete(w, metav1.DeleteOptions{PropagationPolicy: new(s.propagationFor(o))})
	case removeOwner:
		owners := slices.DeleteFunc(slices.Clone(o.ownerReferences()), func(owner any) bool { return lookUp(owner, "uid") == c.subject })
		_, err = s.replace(w, o, withPath(o.Content, owners, "metadata", "ownerReferences"))
	case removeFinalizer:
		finalizers := slices.DeleteFunc(slices.Clone(o.finalizers()), func(finalizer any) bool { return finalizer == c.subject })
		_, err = s.replace(w, o, withPath(o.Content, finalizers, "metadata", "finalizers"))
	case finalizeNamespace:
		content := with(o.Content, "metadata", clone(o.metadata()))
		content["spec"] = map[string]any{}
		_, err = s.finish(w, o, s.nextVersion(o.kind, content, o.managers))
	}
	utilruntime.Must(err) // it is due, and admission does not see it
}

// propagationFor passes a deletion in the foreground on to a dependent that has dependents itself.
func (s *Server) propagationFor(o *Object) metav1.DeletionPropagation {
	for _, reference := range o.ownerReferences() {
		owner := s.owner(o, reference)
		if owner != nil && waitsFor(owner, metav1.FinalizerDeleteDependents) && len(dependents(s.All(), o)) > 0 {
			return metav1.DeletePropagationForeground
		}
	}
	return metav1.DeletePropagationBackground
}

func (s *Server) affectsCleanups(change Change) bool {
	if len(s.cleanups) > 0 || change.New == nil || change.New.Terminating {
		return true
	}
	if change.Old != nil {
		return !identical(change.Old.ownerReferences(), change.New.ownerReferences())
	}
	return slices.ContainsFunc(change.New.ownerReferences(), func(reference any) bool {
		owner := s.owner(change.New, reference)
		return owner == nil || owner.Terminating
	})
}

func (s *Server) findCleanups() []Cleanup {
	var found []Cleanup
	all := s.All()
	for _, o := range all {
		if o.Terminating {
			found = append(found, s.cleanupsOfTerminating(all, o)...)
		} else {
			found = append(found, s.cleanupsOfDependent(o)...)
		}
	}
	return found
}

// cleanupsOfDependent deletes an object that has lost all its owners. If it has lost only some, it forgets those.
func (s *Server) cleanupsOfDependent(o *Object) []Cleanup {
	var lost []Cleanup
	for _, reference := range o.ownerReferences() {
		if owner := s.owner(o, reference); owner == nil || waitsFor(owner, metav1.FinalizerDeleteDependents) {
			lost = append(lost, Cleanup{server: s, Object: o, action: removeOwner, subject: asString(lookUp(reference, "uid"))})
		}
	}
	if len(lost) > 0 && len(lost) == len(o.ownerReferences()) {
		return []Cleanup{{server: s, Object: o, action: deleteDependent}}
	}
	return lost
}

func (s *Server) cleanupsOfTerminating(all []*Object, o *Object) []Cleanup {
	release := func(finalizer string) Cleanup {
		return Cleanup{server: s, Object: o, action: removeFinalizer, subject: finalizer}
	}
	switch {
	case awaitsEmptying(o):
		contents := slices.DeleteFunc(slices.Clone(all), func(other *Object) bool { return other.Namespace != o.Name })
		return s.emptying(contents, Cleanup{server: s, Object: o, action: finalizeNamespace})
	case o.GroupKind == definitionKind && waitsFor(o, apiextensionsv1.CustomResourceCleanupFinalizer):
		contents := slices.DeleteFunc(slices.Clone(all), func(other *Object) bool { return other.kind.resource() != definedResource(o.Content) })
		return s.emptying(contents, release(apiextensionsv1.CustomResourceCleanupFinalizer))
	case waitsFor(o, metav1.FinalizerOrphanDependents):
		var orphanings []Cleanup
		for _, dependent := range dependents(all, o) {
			orphanings = append(orphanings, Cleanup{server: s, Object: dependent, action: removeOwner, subject: string(o.UID)})
		}
		if len(orphanings) > 0 {
			return orphanings
		}
		return []Cleanup{release(metav1.FinalizerOrphanDependents)}
	case waitsFor(o, metav1.FinalizerDeleteDependents):
		blocks := func(dependent *Object) bool { return referenceTo(o, dependent)["blockOwnerDeletion"] == true }
		if !slices.ContainsFunc(dependents(all, o), blocks) {
			return []Cleanup{release(metav1.FinalizerDeleteDependents)}
		}
	}
	return nil
}

// emptying deletes the contents of a namespace or CRD, and finishes once they are gone.
func (s *Server) emptying(contents []*Object, finish Cleanup) []Cleanup {
	if len(contents) == 0 {
		return []Cleanup{finish}
	}
	var deletions []Cleanup
	for _, o := range contents {
		if !o.Terminating {
			deletions = append(deletions, Cleanup{server: s, Object: o, action: deleteContent})
		}
	}
	return deletions
}

// owner returns nil if the reference leads nowhere. An owner in another namespace does not count.
func (s *Server) owner(dependent *Object, reference any) *Object {
	owner := s.byUID[types.UID(asString(lookUp(reference, "uid")))]
	if owner == nil || owner.Namespace != "" && owner.Namespace != dependent.Namespace {
		return nil
	}
	return owner
}

func waitsFor(o *Object, finalizer string) bool {
	return o.Terminating && slices.Contains(o.finalizers(), any(finalizer))
}

func dependents(all []*Object, owner *Object) []*Object {
	var found []*Object
	for _, o := range all {
		if referenceTo(owner, o) != nil {
			found = append(found, o)
		}
	}
	return found
}

// referenceTo returns a dependent's reference to an owner, or nil.
func referenceTo(owner, dependent *Object) map[string]any {
	for _, reference := range dependent.ownerReferences() {
		if lookUp(reference, "uid") == string(owner.UID) {
			return asMap(reference)
		}
	}
	return nil
}

// OwnedBy is true if the object has an owner reference to another.
func (o *Object) OwnedBy(owner *Object) bool { return referenceTo(owner, o) != nil }
