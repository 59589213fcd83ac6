package apiserver

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"reflect"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// This file does the work of runtime.DefaultUnstructuredConverter, several times as fast: it studies each type once, visits
// only the fields that an object has, and needs no JSON for times.

// converter converts between one Go type and JSON values.
type converter struct {
	encodesItself bool
	// element is for a pointer, a slice or a map, and the fields are for a struct.
	element      *converter
	fields       []fieldConverter
	fieldsByName map[string]*fieldConverter
}

type fieldConverter struct {
	jsonField
	*converter
}

type convertersByType map[reflect.Type]*converter

// converters has those of all kinds, and of their parts.
var converters = sync.OnceValue(func() convertersByType {
	known := convertersByType{}
	known.of(scaleKind().goType)
	for _, k := range tidewayAPI().catalog.kinds {
		if k.goType != nil {
			known.of(k.goType)
		}
	}
	return known
})

func (known convertersByType) of(t reflect.Type) *converter {
	if known[t] != nil {
		return known[t]
	}
	c := &converter{encodesItself: encodesItself(t)}
	known[t] = c
	switch kind := t.Kind(); {
	case c.encodesItself:
	case kind == reflect.Pointer, kind == reflect.Slice, kind == reflect.Map:
		c.element = known.of(t.Elem())
	case kind == reflect.Struct:
		c.fieldsByName = map[string]*fieldConverter{}
		for _, f := range jsonFields(t) {
			converted := fieldConverter{f, known.of(f.Type)}
			c.fields, c.fieldsByName[f.name] = append(c.fields, converted), &converted
		}
	}
	return c
}

// decode fills the empty struct that into points to.
func decode(content map[string]any, into any) error {
	target := reflect.ValueOf(into).Elem()
	if c := converters()[target.Type()]; c != nil {
		return c.decode(content, target)
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(content, into)
}

func (c *converter) decode(value any, target reflect.Value) error {
	kind := target.Kind()
	switch {
	case value == nil:
		return nil
	case c.encodesItself:
		return unmarshal(value, target.Addr().Interface())
	case kind == reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		return c.element.decode(value, target.Elem())
	}
	switch value := value.(type) {
	case map[string]any:
		if kind == reflect.Struct {
			return c.decodeStruct(value, target)
		}
		if kind == reflect.Map {
			return c.decodeMap(value, target)
		}
	case []any:
		if kind == reflect.Slice {
			return c.decodeSlice(value, target)
		}
	case string:
		if kind == reflect.String {
			target.SetString(value)
			return nil
		}
	case int64:
		if target.CanInt() && !target.OverflowInt(value) {
			target.SetInt(value)
			return nil
		}
	case bool:
		if kind == reflect.Bool {
			target.SetBool(value)
			return nil
		}
	}
	return unmarshal(value, target.Addr().Interface())
}

func (c *converter) decodeStruct(fields map[string]any, target reflect.Value) error {
	for name, value := range fields {
		if f := c.fieldsByName[name]; f != nil {
			if err := f.decode(value, target.FieldByIndex(f.Index)); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return nil
}

func (c *converter) decodeMap(fields map[string]any, target reflect.Value) error {
	target.Set(reflect.MakeMapWithSize(target.Type(), len(fields)))
	key, item := reflect.New(target.Type().Key()).Elem(), reflect.New(target.Type().Elem()).Elem()
	for name, value := range fields {
		key.SetString(name)
		item.SetZero()
		if err := c.element.decode(value, item); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		target.SetMapIndex(key, item)
	}
	return nil
}

func (c *converter) decodeSlice(items []any, target reflect.Value) error {
	target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
	for i, item := range items {
		if err := c.element.decode(item, target.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

// unmarshal decodes by way of JSON, but for the two types that nearly every object has.
func unmarshal(value, into any) error {
	text, isText := value.(string)
	if t, isTime := into.(*metav1.Time); isTime && isText {
		parsed, err := time.Parse(time.RFC3339, text)
		t.Time = parsed.Local()
		return err
	}
	if either, isEither := into.(*intstr.IntOrString); isEither && isText {
		*either = intstr.FromString(text)
		return nil
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, into)
}

// encode returns a content that shares nothing with the object.
func encode(object runtime.Object) (map[string]any, error) {
	source := reflect.ValueOf(object).Elem()
	if c := converters()[source.Type()]; c != nil {
		return c.encodeStruct(source)
	}
	return runtime.DefaultUnstructuredConverter.ToUnstructured(object)
}

func (c *converter) encode(source reflect.Value) (any, error) {
	switch kind := source.Kind(); {
	case c.encodesItself:
		return marshal(source)
	case kind == reflect.String:
		return source.String(), nil
	case kind == reflect.Bool:
		return source.Bool(), nil
	case source.CanInt():
		return source.Int(), nil
	case kind == reflect.Struct:
		return c.encodeStruct(source)
	case c.element == nil:
		return marshal(source)
	case source.IsNil():
		return nil, nil
	case kind == reflect.Pointer:
		return c.element.encode(source.Elem())
	case kind == reflect.Map:
		return c.encodeMap(source)
	case source.Type().Elem().Kind() == reflect.Uint8:
		return base64.StdEncoding.EncodeToString(source.Bytes()), nil
	}
	items := make([]any, source.Len())
	for i := range items {
		item, err := c.element.encode(source.Index(i))
		if err != nil {
			return nil, err
		}
		items[i] = item
	}
	return items, nil
}

func (c *converter) encodeStruct(source reflect.Value) (map[string]any, error) {
	fields := map[string]any{}
	for i := range c.fields {
		f := &c.fields[i]
		value := source.FieldByIndex(f.Index)
		if f.omitZero && value.IsZero() || f.omitEmpty && isEmptyInGo(value) {
			continue
		}
		encoded, err := f.encode(value)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.name, err)
		}
		fields[f.name] = encoded
	}
	return fields, nil
}

func isEmptyInGo(value reflect.Value) bool {
	switch value.Kind() {
	case reflect.Struct:
		return false
	case reflect.Slice, reflect.Map:
		return value.Len() == 0
	}
	return value.IsZero()
}

func (c *converter) encodeMap(source reflect.Value) (map[string]any, error) {
	fields := make(map[string]any, source.Len())
	for key, item := range source.Seq2() {
		encoded, err := c.element.encode(item)
		if err != nil {
			return nil, err
		}
		fields[key.String()] = encoded
	}
	return fields, nil
}

func marshal(source reflect.Value) (any, error) {
	pointer := reflect.New(source.Type())
	pointer.Elem().Set(source)
	if t, isTime := pointer.Interface().(*metav1.Time); isTime {
		return t.ToUnstructured(), nil
	}
	text, err := json.Marshal(pointer.Interface())
	if err != nil {
		return nil, err
	}
	var value any
	err = utiljson.Unmarshal(text, &value)
	return value, err
}
