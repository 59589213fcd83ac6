package apiserver

import (
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// manager is one entry of an object's managedFields. Versions of the object share it until its fields or its time change.
// Writes to the status are not recorded.
type manager struct {
	managerID
	fields *fieldSet
	// time is when it last changed the object.
	time time.Time
	// content is the entry as an Unstructured has it.
	content map[string]any
	encoded *encodedFields
}

type managerID struct {
	name        string
	operation   metav1.ManagedFieldsOperationType
	subresource string
}

// encodedFields are the two forms in which clients see a fieldSet.
type encodedFields struct {
	content map[string]any
	typed   func() *metav1.FieldsV1
}

func encodeFields(fields *fieldSet) *encodedFields {
	content := fields.fieldsV1()
	return &encodedFields{content: content, typed: sync.OnceValue(func() *metav1.FieldsV1 {
		typed := &metav1.FieldsV1{}
		utilruntime.Must(typed.UnmarshalJSON(fields.appendJSON(nil)))
		return typed
	})}
}

// withManager returns the managers with one's fields and time replaced. A manager that has no fields is dropped.
func (k *kind) withManager(managers []*manager, id managerID, fields *fieldSet, at time.Time) []*manager {
	i := slices.IndexFunc(managers, func(m *manager) bool { return m.managerID == id })
	before, after := managers, []*manager(nil)
	if i >= 0 {
		before, after = managers[:i], managers[i+1:]
	}
	m := &manager{managerID: id, fields: fields, time: at}
	switch {
	case fields == nil:
		return slices.Concat(before, after)
	case i < 0 || !managers[i].fields.equals(fields):
		m.encoded = encodeFields(fields)
	case managers[i].time.Equal(at):
		return managers
	default:
		m.encoded = managers[i].encoded
	}
	m.content = map[string]any{
		"manager": id.name, "operation": string(id.operation), "apiVersion": k.groupVersion().String(),
		"fieldsType": "FieldsV1", "fieldsV1": m.encoded.content,
	}
	if id.subresource != "" {
		m.content["subresource"] = id.subresource
	}
	if !at.IsZero() {
		m.content["time"] = formatTime(at)
	}
	return slices.Concat(before, []*manager{m}, after)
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
		entry := metav1.ManagedFieldsEntry{
			Manager: m.name, Operation: m.operation, Subresource: m.subresource,
			APIVersion: asString(m.content["apiVersion"]), FieldsType: "FieldsV1", FieldsV1: m.encoded.typed(),
		}
		if !m.time.IsZero() {
			entry.Time = &metav1.Time{Time: m.time.Local()}
		}
		entries = append(entries, entry)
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
		at, _ := time.Parse(time.RFC3339, asString(entry["time"])) // an entry needs no time
		if fields := asMap(entry["fieldsV1"]); len(fields) > 0 {
			managers = old.kind.withManager(managers, id, parseFieldsV1(fields), at)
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
func (w write) nextManagers(managers []*manager, from, to map[string]any, now time.Time) ([]*manager, error) {
	k := w.kind
	isApply := w.verb == Apply
	isRecorded := len(managers) > 0 || from == nil && !k.is(lazyOwners)
	if w.subresource == statusSubresource || w.manager == "" || !isApply && !isRecorded {
		return managers, nil
	}
	if isApply && from == nil {
		return k.withManager(nil, w.managerID(), w.applied, now), nil
	}

	if from == nil {
		from = k.blank
	}
	before, after := k.ownable(from), k.ownable(to)
	if !isRecorded {
		id := managerID{name: "before-first-apply", operation: metav1.ManagedFieldsOperationUpdate}
		managers = k.withManager(nil, id, k.shape.changedFields(k.ownable(k.blank), before), time.Time{})
	}
	changed := k.shape.changedFields(before, after)
	changedOrRemoved := k.shape.changedFields(after, before).union(changed)
	own := manager{managerID: w.managerID()}
	for _, m := range managers {
		switch {
		case m.managerID == own.managerID:
			own = *m
		case isApply && !w.force && m.fields.overlaps(changed):
			return nil, apierrors.NewApplyConflict(nil, fmt.Sprintf("Apply failed with a conflict with %q", m.name))
		case m.fields.overlaps(changedOrRemoved):
			managers = k.withManager(managers, m.managerID, m.fields.minus(changedOrRemoved), m.time)
		}
	}
	if changed != nil || isApply && changedOrRemoved != nil {
		own.time = now
	}
	if isApply {
		own.fields = w.applied
	} else {
		own.fields = own.fields.minus(changedOrRemoved).union(changed)
	}
	return k.withManager(managers, own.managerID, own.fields, own.time), nil
}

func (w write) managerID() managerID {
	if w.verb == Apply {
		return managerID{w.manager, metav1.ManagedFieldsOperationApply, w.subresource}
	}
	return managerID{w.manager, metav1.ManagedFieldsOperationUpdate, w.subresource}
}
