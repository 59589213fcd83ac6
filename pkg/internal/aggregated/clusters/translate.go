package clusters

import (
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"
)

// translation renames a version in the places where a document says what it is. It leaves alone what only looks like one
// of those, such as an owner's apiVersion or a label. A part that lacks the expected form is left for the API server to judge.
type translation struct{ from, to string }

// body translates what a client has sent.
func (t translation) body(mediaType string, body []byte) (_ []byte, err error) {
	switch mediaType {
	case string(types.JSONPatchType):
		return eachElement(body, t.operation), nil
	case "application/yaml", string(types.ApplyYAMLPatchType):
		if body, err = yaml.YAMLToJSONStrict(body); err != nil {
			return nil, fmt.Errorf("reading the body: %w", err)
		}
	}
	return t.object(body), nil
}

// object translates a Cluster, a merge patch, a list, a Table, one of its rows or a watch event.
func (t translation) object(document json.RawMessage) json.RawMessage {
	return eachField(document, func(key string, value json.RawMessage) json.RawMessage {
		switch key {
		case "apiVersion":
			return t.version(value)
		case "metadata", "object":
			return t.object(value)
		case "items", "rows", "managedFields":
			return eachElement(value, t.object)
		case "annotations":
			return eachField(value, t.annotation)
		}
		return value
	})
}

// annotation translates what kubectl last applied. The API server reads and writes that in the version of the request, when
// kubectl turns to server-side apply. It must come back to the byte, and both write the apiVersion first.
func (t translation) annotation(key string, value json.RawMessage) json.RawMessage {
	var text string
	if key != corev1.LastAppliedConfigAnnotation || json.Unmarshal(value, &text) != nil {
		return value
	}
	const start = `{"apiVersion":"`
	rest, found := strings.CutPrefix(text, start+t.from+`"`)
	if !found {
		return value
	}
	return encode(start + t.to + `"` + rest)
}

// operation translates one step of a JSON patch.
func (t translation) operation(document json.RawMessage) json.RawMessage {
	var step struct{ Path string }
	if json.Unmarshal(document, &step) != nil {
		return document
	}
	return eachField(document, func(key string, value json.RawMessage) json.RawMessage {
		switch {
		case key != "value":
		case step.Path == "/apiVersion":
			return t.version(value)
		case step.Path == "" || step.Path == "/metadata":
			return t.object(value)
		case step.Path == "/metadata/managedFields":
			return eachElement(value, t.object)
		}
		return value
	})
}

func (t translation) version(value json.RawMessage) json.RawMessage {
	var version string
	if json.Unmarshal(value, &version) != nil || version != t.from {
		return value
	}
	return encode(t.to)
}

func eachField(document json.RawMessage, change func(key string, value json.RawMessage) json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(document, &fields) != nil {
		return document
	}
	for key, value := range fields {
		fields[key] = change(key, value)
	}
	return encode(fields)
}

func eachElement(document json.RawMessage, change func(json.RawMessage) json.RawMessage) json.RawMessage {
	var elements []json.RawMessage
	if json.Unmarshal(document, &elements) != nil {
		return document
	}
	for i, element := range elements {
		elements[i] = change(element)
	}
	return encode(elements)
}

func encode[T string | []json.RawMessage | map[string]json.RawMessage](value T) json.RawMessage {
	document, _ := json.Marshal(value) // its parts were decoded a moment ago
	return document
}
