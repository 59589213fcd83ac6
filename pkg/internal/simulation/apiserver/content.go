package apiserver

import (
	"maps"
	"reflect"
)

// The functions in this file work on JSON values, and never modify one.

func asMap(value any) map[string]any {
	fields, _ := value.(map[string]any)
	return fields
}

func asList(value any) []any {
	items, _ := value.([]any)
	return items
}

func asString(value any) string {
	text, _ := value.(string)
	return text
}

func lookUp(value any, path ...string) any {
	for _, name := range path {
		value = asMap(value)[name]
	}
	return value
}

// clone returns a shallow copy that is never nil.
func clone(fields map[string]any) map[string]any {
	if fields == nil {
		return map[string]any{}
	}
	return maps.Clone(fields)
}

// with sets one field. A nil value removes it.
func with(fields map[string]any, name string, value any) map[string]any {
	changed := clone(fields)
	setOrDelete(changed, name, value)
	return changed
}

func without(fields map[string]any, name string) map[string]any {
	if _, found := fields[name]; !found {
		return fields
	}
	return with(fields, name, nil)
}

// withPath is with for a nested field.
func withPath(fields map[string]any, value any, path ...string) map[string]any {
	if len(path) > 1 {
		value = withPath(asMap(fields[path[0]]), value, path[1:]...)
	}
	return with(fields, path[0], value)
}

// setOrDelete is for a map that the caller has just made.
func setOrDelete(fields map[string]any, name string, value any) {
	if value == nil {
		delete(fields, name)
	} else {
		fields[name] = value
	}
}

// identical is true for equal scalars, and for the very same map or list. It does not look inside them.
func identical(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, isMap := b.(map[string]any)
		return isMap && reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer()
	case []any:
		b, isList := b.([]any)
		return isList && len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0])
	case nil, string, int64, float64, bool:
		return a == b
	}
	return false
}

func equal(a, b any) bool { return identical(a, b) || reflect.DeepEqual(a, b) }

// isEmpty is true for what a Go field with omitempty leaves out.
func isEmpty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return value == "" || value == int64(0) || value == false
}
