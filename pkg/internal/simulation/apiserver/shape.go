package apiserver

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// shape is what the server knows about one part of a kind's objects. A nil shape keeps whatever it is given.
type shape struct {
	// fields are an object's declared fields. If there are any, others are dropped, unless keepsUnknown is set.
	fields       map[string]field
	keepsUnknown bool
	// items describes a list's items, or a map's values.
	items *shape
	// defaults are the values of fields that are missing. complete adds those that depend on other fields.
	defaults []defaultValue
	complete func(map[string]any) map[string]any

	// keys identify the items of a list. A list that has none and is no set is owned and replaced as a whole.
	keys  []string
	isSet bool
	// atomic marks an object that is owned and replaced as a whole.
	atomic bool
}

type field struct {
	shape     *shape
	omitEmpty bool
}

type defaultValue struct {
	name  string
	value any
}

// field returns false for a field that is not stored.
func (s *shape) field(name string) (field, bool) {
	if s == nil {
		return field{}, true
	}
	if f, declared := s.fields[name]; declared {
		return f, true
	}
	return field{shape: s.items}, s.fields == nil || s.keepsUnknown
}

func (s *shape) child(name string) *shape {
	f, _ := s.field(name)
	return f.shape
}

func (s *shape) declares(name string) bool {
	if s == nil {
		return false
	}
	_, declared := s.fields[name]
	return declared
}

func (s *shape) item() *shape {
	if s == nil {
		return nil
	}
	return s.items
}

func (s *shape) isAtomic() bool { return s != nil && s.atomic }

// mergesItems is true for a list whose items are owned one by one.
func (s *shape) mergesItems() bool { return s != nil && (s.isSet || len(s.keys) > 0) }

// identify names an item of a list that merges its items, as managedFields do.
func (s *shape) identify(item any) element {
	if s.isSet {
		return element{form: 'v', text: jsonText(item)}
	}
	var parts []string
	for _, key := range s.keys {
		value := asMap(item)[key]
		if value == nil {
			value = s.items.defaultOf(key)
		}
		parts = append(parts, `"`+key+`":`+jsonText(value))
	}
	return element{form: 'k', text: "{" + strings.Join(parts, ",") + "}"}
}

func (s *shape) defaultOf(name string) any {
	for _, d := range s.defaults {
		if d.name == name {
			return d.value
		}
	}
	return nil
}

func jsonText(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err) // content holds only what JSON can
	}
	return string(text)
}

// normalize returns a value as it is stored: with defaults, and without nulls, unknown fields and omitted empty ones. The
// result shares no map or list with value, unless old does too. Each part that equals old's is identical to it, so that
// later comparisons are cheap.
func (s *shape) normalize(value, old any) any {
	if identical(value, old) {
		return old
	}
	switch typed := value.(type) {
	case map[string]any:
		return s.normalizeMap(typed, old)
	case []any:
		return s.normalizeList(typed, old)
	case nil, string, int64, bool:
		return value
	case int:
		return int64(typed)
	case int32:
		return int64(typed)
	case float64:
		if typed == math.Trunc(typed) && math.Abs(typed) < 1<<53 {
			return int64(typed)
		}
		return value
	}
	panic(fmt.Sprintf("an object's content cannot hold a %T", value))
}

func (s *shape) normalizeMap(fields map[string]any, old any) any {
	if s != nil && s.complete != nil {
		fields = s.complete(fields)
	}
	oldFields := asMap(old)
	result := make(map[string]any, len(fields))
	for name, value := range fields {
		f, stored := s.field(name)
		if !stored || value == nil {
			continue
		}
		value = f.shape.normalize(value, oldFields[name])
		if !f.omitEmpty || !isEmpty(value) {
			result[name] = value
		}
	}
	if s != nil {
		for _, d := range s.defaults {
			if result[d.name] == nil {
				result[d.name] = s.child(d.name).normalize(d.value, oldFields[d.name])
			}
		}
	}
	if oldFields != nil && maps.EqualFunc(result, oldFields, identical) {
		return old
	}
	return result
}

func (s *shape) normalizeList(items []any, old any) any {
	oldItems := asList(old)
	result := make([]any, len(items))
	for i, item := range items {
		var oldItem any
		if i < len(oldItems) {
			oldItem = oldItems[i]
		}
		result[i] = s.item().normalize(item, oldItem)
	}
	if oldItems != nil && slices.EqualFunc(result, oldItems, identical) {
		return old
	}
	return result
}
