package ownership

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// GiveBack returns the JSON merge patch that returns to each server-side applier the fields which an update has taken from it, or
// nil if there are none. before are the object's managedFields from before that update, and writer is the update's manager.
// The patch fails if the object has changed since it was read.
func GiveBack(object metav1.Object, before []metav1.ManagedFieldsEntry, writer string) ([]byte, error) {
	entries := slices.Clone(object.GetManagedFields())
	update := metav1.ManagedFieldsEntry{Manager: writer, Operation: metav1.ManagedFieldsOperationUpdate}
	changed := false
	for _, applier := range before {
		update.APIVersion = applier.APIVersion // paths of different versions cannot be compared
		if applier.Operation != metav1.ManagedFieldsOperationApply || applier.Subresource != "" {
			continue
		}
		written, err := fieldsOf(object.GetManagedFields(), update)
		if err != nil {
			return nil, err
		}
		applied, err := fieldsOf(before, applier)
		if err != nil {
			return nil, err
		}
		taken := applied.Intersection(written)
		if taken.Empty() {
			continue
		}
		changed = true
		if entries, err = withFields(entries, applier, taken.Union); err != nil {
			return nil, err
		}
		if entries, err = withFields(entries, update, func(owned *fieldpath.Set) *fieldpath.Set { return owned.Difference(taken) }); err != nil {
			return nil, err
		}
	}
	if !changed {
		return nil, nil
	}
	return json.Marshal(map[string]any{"metadata": map[string]any{"resourceVersion": object.GetResourceVersion(), "managedFields": entries}})
}

// indexOf finds the entry of the same manager as another, or returns -1.
func indexOf(entries []metav1.ManagedFieldsEntry, like metav1.ManagedFieldsEntry) int {
	return slices.IndexFunc(entries, func(e metav1.ManagedFieldsEntry) bool {
		return e.Manager == like.Manager && e.Operation == like.Operation && e.Subresource == like.Subresource && e.APIVersion == like.APIVersion
	})
}

// fieldsOf is empty for a manager that has no entry.
func fieldsOf(entries []metav1.ManagedFieldsEntry, manager metav1.ManagedFieldsEntry) (*fieldpath.Set, error) {
	owned, i := fieldpath.NewSet(), indexOf(entries, manager)
	if i < 0 || entries[i].FieldsV1 == nil {
		return owned, nil
	}
	if err := owned.FromJSON(bytes.NewReader(entries[i].FieldsV1.GetRawBytes())); err != nil {
		return nil, fmt.Errorf("reading the fields that %s manages: %w", manager.Manager, err)
	}
	return owned, nil
}

// withFields changes what a manager owns. It modifies entries, and drops one that is left without fields.
func withFields(entries []metav1.ManagedFieldsEntry, manager metav1.ManagedFieldsEntry, change func(*fieldpath.Set) *fieldpath.Set) ([]metav1.ManagedFieldsEntry, error) {
	owned, err := fieldsOf(entries, manager)
	if err != nil {
		return nil, err
	}
	i := indexOf(entries, manager)
	if i < 0 {
		i, entries = len(entries), append(entries, manager)
	}
	owned = change(owned)
	if owned.Empty() {
		return slices.Delete(entries, i, i+1), nil
	}
	text, _ := owned.ToJSON() // it was read from JSON
	entries[i].FieldsV1 = metav1.NewFieldsV1(string(text))
	return entries, nil
}
