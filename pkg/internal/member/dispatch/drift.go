package dispatch

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
)

// owns says whether a managedFields set still has every field of a manifest. The API server takes a field out of the
// set when someone else changes or removes it, so this finds drift without knowing the kind's defaults or list keys.
//
// In a custom kind, an object that lost all its fields looks like one that is owned whole. For those, pass live, and
// the values are compared too.
func owns(set string, desired *unstructured.Unstructured, ignored []string, live map[string]any) bool {
	var fields map[string]any
	if json.Unmarshal([]byte(set), &fields) != nil || len(fields) == 0 {
		return false
	}
	desired = desired.DeepCopy()
	for _, path := range [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}, ignored} {
		if path != nil {
			unstructured.RemoveNestedField(desired.Object, path...)
		}
	}
	return covers(fields, desired.Object) && (live == nil || within(desired.Object, live))
}

// covers walks a value beside the part of the set that describes it.
func covers(fields map[string]any, value any) bool {
	if len(fields) == 0 {
		return true
	}
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			child, owned := fields["f:"+key].(map[string]any)
			if !owned && !isEmpty(item) || !covers(child, item) {
				return false
			}
		}
	case []any:
		for _, item := range value {
			if !coversItem(fields, item) {
				return false
			}
		}
	}
	return true
}

// coversItem finds a list item by its keys, as in k:{"name":"web"}, or by its value, as in v:"web".
func coversItem(fields map[string]any, item any) bool {
	for name, child := range fields {
		form, text, _ := strings.Cut(name, ":")
		var identity any
		if json.Unmarshal([]byte(text), &identity) != nil {
			continue
		}
		child, _ := child.(map[string]any)
		if form == "v" && reflect.DeepEqual(identity, item) || form == "k" && within(identity, item) && covers(child, item) {
			return true
		}
	}
	return false
}

// within says whether have holds all of want. It may hold more: defaults, and what others have added.
func within(want, have any) bool {
	switch want := want.(type) {
	case map[string]any:
		have, _ := have.(map[string]any)
		for key, item := range want {
			if !within(item, have[key]) {
				return false
			}
		}
		return true
	case []any:
		have, _ := have.([]any)
		for _, item := range want {
			if !slices.ContainsFunc(have, func(candidate any) bool { return within(item, candidate) }) {
				return false
			}
		}
		return true
	}
	return want == have
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, item := range value {
			if !isEmpty(item) {
				return false
			}
		}
		return true
	case []any:
		return len(value) == 0
	}
	return false
}
