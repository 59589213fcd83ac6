package copystate

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// Owns says whether a managedFields set still has every field of a manifest, but for the one at the ignored path. The API
// server takes a field out of the set when someone else changes or removes it, so this finds drift without knowing the
// kind's defaults or list keys. It modifies desired.
//
// In a custom kind, an object that lost all its fields looks like one that is owned whole. For those, pass live, and
// the values are compared too.
func Owns(set string, desired *unstructured.Unstructured, ignored []string, live map[string]any) bool {
	fields := fieldpath.NewSet()
	if fields.FromJSON(strings.NewReader(set)) != nil || fields.Empty() {
		return false
	}
	for _, path := range [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}, ignored} {
		if path != nil {
			unstructured.RemoveNestedField(desired.Object, path...)
		}
	}
	return covers(fields, desired.Object) && (live == nil || Within(desired.Object, live))
}

// covers says whether a set has all the parts of a map or a list.
func covers(fields *fieldpath.Set, whole any) bool {
	switch whole := whole.(type) {
	case map[string]any:
		for key, part := range whole {
			if !coversPart(fields, fieldpath.PathElement{FieldName: &key}, part) {
				return false
			}
		}
	case []any:
		for _, item := range whole {
			if !coversItem(fields, item, whole) {
				return false
			}
		}
	}
	return true
}

// coversPart takes an element without children to be owned whole. An empty part needs no owner.
func coversPart(fields *fieldpath.Set, element fieldpath.PathElement, part any) bool {
	if children, found := fields.Children.Get(element); found {
		return covers(children, part)
	}
	return fields.Members.Has(element) || isEmpty(part)
}

func coversItem(fields *fieldpath.Set, item any, list []any) bool {
	found := false
	look := func(element fieldpath.PathElement) {
		found = found || identifies(element, item, list) && coversPart(fields, element, item)
	}
	fields.Members.Iterate(look)
	fields.Children.Iterate(look)
	return found
}

// identifies finds an item of a list by its value, as in v:"web", or by its keys, as in k:{"name":"web"}.
func identifies(element fieldpath.PathElement, item any, list []any) bool {
	if element.Value != nil {
		return value.Equals(*element.Value, value.NewValueInterface(item))
	}
	if element.Key == nil {
		return false
	}
	// The server fills in a key that has a default, such as a port's protocol. The element is then this item's, unless
	// another item spells out all its keys.
	spellsOut := func(candidate any) bool {
		equal, _ := compareKeys(*element.Key, candidate)
		return equal == len(*element.Key)
	}
	equal, missing := compareKeys(*element.Key, item)
	if equal == 0 || equal+missing < len(*element.Key) {
		return false
	}
	return missing == 0 || !slices.ContainsFunc(list, spellsOut)
}

// compareKeys counts the keys that an item has with the same value, and those that it lacks.
func compareKeys(keys value.FieldList, item any) (equal, missing int) {
	object, _ := item.(map[string]any)
	for _, key := range keys {
		field, has := object[key.Name]
		if !has {
			missing++
		} else if value.Equals(key.Value, value.NewValueInterface(field)) {
			equal++
		}
	}
	return equal, missing
}

// Within says whether have holds all of want. It may hold more: defaults, and what others have added.
func Within(want, have any) bool {
	switch want := want.(type) {
	case map[string]any:
		have, _ := have.(map[string]any)
		for key, item := range want {
			if !Within(item, have[key]) {
				return false
			}
		}
		return true
	case []any:
		have, _ := have.([]any)
		for _, item := range want {
			if !slices.ContainsFunc(have, func(candidate any) bool { return Within(item, candidate) }) {
				return false
			}
		}
		return true
	}
	return want == have
}

func isEmpty(part any) bool {
	switch part := part.(type) {
	case map[string]any:
		for _, item := range part {
			if !isEmpty(item) {
				return false
			}
		}
		return true
	case []any:
		return len(part) == 0
	}
	return false
}
