package apiserver

import (
	"encoding/json"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// manager is one entry of an object's managedFields. Versions of the object share it for as long as its fields are the same.
// Writes to the status are not recorded, and entries have no time.
type manager struct {
	managerID
	fields *fieldSet
	// content and entry are the two forms in which clients see it. The second is made on demand.
	content map[string]any
	entry   *metav1.ManagedFieldsEntry
}

type managerID struct {
	name        string
	operation   metav1.ManagedFieldsOperationType
	subresource string
}

func newManager(k *kind, id managerID, fields *fieldSet) *manager {
	content := map[string]any{
		"manager": id.name, "operation": string(id.operation), "apiVersion": k.groupVersion().String(),
		"fieldsType": "FieldsV1", "fieldsV1": fields.fieldsV1(),
	}
	if id.subresource != "" {
		content["subresource"] = id.subresource
	}
	return &manager{managerID: id, fields: fields, content: content}
}

func managedFieldsContent(managers []*manager) any {
	if len(managers) == 0 {
		return nil
	}
	entries := make([]any, len(managers))
	for i, m := range managers {
		entries[i] = m.content
	}
	return entries
}

func managedFieldsEntries(managers []*manager) []metav1.ManagedFieldsEntry {
	var entries []metav1.ManagedFieldsEntry
	for _, m := range managers {
		if m.entry == nil {
			text, err := json.Marshal(m.content["fieldsV1"])
			utilruntime.Must(err)
			m.entry = &metav1.ManagedFieldsEntry{
				Manager: m.name, Operation: m.operation, Subresource: m.subresource,
				APIVersion: asString(m.content["apiVersion"]), FieldsType: "FieldsV1", FieldsV1: &metav1.FieldsV1{},
			}
			utilruntime.Must(m.entry.FieldsV1.UnmarshalJSON(text))
		}
		entries = append(entries, *m.entry)
	}
	return entries
}

// requestedManagers returns the managers that an update asks for. No entries leave them alone, and one empty entry clears them.
func requestedManagers(old *Object, content map[string]any) []*manager {
	entries := asList(lookUp(content, "metadata", "managedFields"))
	if len(entries) == 0 || equal(entries, old.metadata()["managedFields"]) {
		return old.managers
	}
	var managers []*manager
	for _, item := range entries {
		entry := asMap(item)
		id := managerID{asString(entry["manager"]), metav1.ManagedFieldsOperationType(asString(entry["operation"])), asString(entry["subresource"])}
		if fields := asMap(entry["fieldsV1"]); len(fields) > 0 {
			managers = withFields(old.kind, managers, id, parseFieldsV1(fields))
		}
	}
	return managers
}

// ownable leaves out what no manager owns: an object's identity, what the server keeps in its metadata, and its status.
func (k *kind) ownable(content map[string]any) map[string]any {
	metadata := map[string]any{}
	for _, name := range []string{"labels", "annotations", "finalizers", "ownerReferences", "generateName"} {
		setOrDelete(metadata, name, lookUp(content, "metadata", name))
	}
	owned := with(content, "metadata", metadata)
	delete(owned, "apiVersion")
	delete(owned, "kind")
	if k.is(hasStatus) {
		delete(owned, "status")
	}
	return owned
}

// appliedFields returns what an applied configuration claims of an object.
func (k *kind) appliedFields(configuration map[string]any) *fieldSet {
	owned := k.ownable(configuration)
	if isEmpty(owned["metadata"]) {
		delete(owned, "metadata")
	}
	if len(owned) == 0 {
		return nil
	}
	return k.shape.appliedFields(owned)
}

// nextManagers returns who owns what once a write has changed an object from one content, which may be nil, to another.
func (w write) nextManagers(managers []*manager, from, to map[string]any) ([]*manager, error) {
	k := w.kind
	isApply := w.verb == Apply
	isRecorded := len(managers) > 0 || from == nil && !k.is(lazyOwners)
	if w.subresource == statusSubresource || w.manager == "" || !isApply && !isRecorded {
		return managers, nil
	}
	if isApply && from == nil {
		return withFields(k, nil, w.managerID(), w.applied), nil
	}

	before, after := k.ownable(from), k.ownable(to)
	if !isRecorded {
		id := managerID{name: "before-first-apply", operation: metav1.ManagedFieldsOperationUpdate}
		managers = withFields(k, nil, id, k.shape.changedFields(k.ownable(nil), before))
	}
	changed := k.shape.changedFields(before, after)
	changedOrRemoved := k.shape.changedFields(after, before).union(changed)
	own := w.applied
	for _, m := range managers {
		switch {
		case m.managerID == w.managerID():
			if !isApply {
				own = m.fields.minus(changedOrRemoved)
			}
		case isApply && !w.force && m.fields.overlaps(changed):
			return nil, apierrors.NewApplyConflict(nil, fmt.Sprintf("Apply failed with a conflict with %q", m.name))
		default:
			managers = withFields(k, managers, m.managerID, m.fields.minus(changedOrRemoved))
		}
	}
	if !isApply {
		own = own.union(changed)
	}
	return withFields(k, managers, w.managerID(), own), nil
}

func (w write) managerID() managerID {
	if w.verb == Apply {
		return managerID{w.manager, metav1.ManagedFieldsOperationApply, w.subresource}
	}
	return managerID{w.manager, metav1.ManagedFieldsOperationUpdate, w.subresource}
}

// withFields returns the managers with one's fields replaced. A manager that has none is dropped.
func withFields(k *kind, managers []*manager, id managerID, fields *fieldSet) []*manager {
	i := slices.IndexFunc(managers, func(m *manager) bool { return m.managerID == id })
	switch {
	case i < 0 && fields == nil, i >= 0 && managers[i].fields.equals(fields):
		return managers
	case i < 0:
		return append(slices.Clip(managers), newManager(k, id, fields))
	case fields == nil:
		return slices.Concat(managers[:i], managers[i+1:])
	}
	return slices.Concat(managers[:i], []*manager{newManager(k, id, fields)}, managers[i+1:])
}
