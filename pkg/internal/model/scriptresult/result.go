// Package scriptresult reads what a Lua script returns, in which an empty list and an empty map look alike.
package scriptresult

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime"
)

// Settle resolves the empty tables in a result. One becomes what an input had at that path, whatever the list indices,
// if that was empty too. Otherwise its field is dropped.
func Settle(result any, inputs ...any) any {
	empties := map[string]any{}
	var note func(value any, path string)
	note = func(value any, path string) {
		switch value := value.(type) {
		case map[string]any:
			if len(value) == 0 {
				empties[path] = map[string]any{}
			}
			for key, item := range value {
				note(item, path+"\x00"+key)
			}
		case []any:
			if len(value) == 0 {
				empties[path] = []any{}
			}
			for _, item := range value {
				note(item, path+"\x00")
			}
		}
	}
	for _, input := range inputs {
		note(input, "")
	}
	return settle(result, "", empties)
}

func settle(value any, path string, empties map[string]any) any {
	switch value := value.(type) {
	case map[string]any:
		if len(value) == 0 {
			return runtime.DeepCopyJSONValue(empties[path])
		}
		for key, item := range value {
			if value[key] = settle(item, path+"\x00"+key, empties); value[key] == nil {
				delete(value, key)
			}
		}
	case []any:
		for i, item := range value {
			if value[i] = settle(item, path+"\x00", empties); value[i] == nil {
				value[i] = map[string]any{} // an item keeps its place
			}
		}
	}
	return value
}

// Decode reads a result into a Go type.
func Decode(result, into any) error {
	encoded, err := json.Marshal(Settle(result))
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, into)
}
