package apiserver

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
)

// element is one step of a field's path: a field ('f'), or a list's item by its keys ('k') or its value ('v').
type element struct {
	form byte
	text string
}

func (e element) String() string { return string(e.form) + ":" + e.text }

func (e element) compare(other element) int {
	return cmp.Or(cmp.Compare(e.form, other.form), cmp.Compare(e.text, other.text))
}

func fieldNamed(name string) element { return element{form: 'f', text: name} }

// fieldSet is a set of an object's fields, as a tree. The empty set is nil. A set never changes once it is built.
type fieldSet struct {
	// member is false for a field that is only on the way to others.
	member   bool
	children map[element]*fieldSet
}

// leaf is a field with nothing under it.
var leaf = &fieldSet{member: true}

func (f *fieldSet) child(e element) *fieldSet {
	if f == nil {
		return nil
	}
	return f.children[e]
}

// add is for a set that is being built.
func (f *fieldSet) add(e element, child *fieldSet) {
	if child == nil {
		return
	}
	if f.children == nil {
		f.children = map[element]*fieldSet{}
	}
	f.children[e] = child
}

func (f *fieldSet) orNil() *fieldSet {
	if !f.member && len(f.children) == 0 {
		return nil
	}
	return f
}

func (f *fieldSet) equals(other *fieldSet) bool {
	if f == other || f == nil || other == nil {
		return f == other
	}
	return f.member == other.member && maps.EqualFunc(f.children, other.children, (*fieldSet).equals)
}

func (f *fieldSet) overlaps(other *fieldSet) bool {
	if f == nil || other == nil {
		return false
	}
	for e, child := range other.children {
		if f.children[e].overlaps(child) {
			return true
		}
	}
	return f.member && other.member
}

func (f *fieldSet) union(other *fieldSet) *fieldSet {
	if f == nil {
		return other
	}
	if other == nil {
		return f
	}
	result := &fieldSet{member: f.member || other.member, children: maps.Clone(f.children)}
	for e, child := range other.children {
		result.add(e, f.children[e].union(child))
	}
	return result
}

func (f *fieldSet) minus(other *fieldSet) *fieldSet {
	if !f.overlaps(other) {
		return f
	}
	result := &fieldSet{member: f.member && !other.member}
	for e, child := range f.children {
		result.add(e, child.minus(other.children[e]))
	}
	return result.orNil()
}

// fieldsV1 returns the set as managedFields show it.
func (f *fieldSet) fieldsV1() map[string]any {
	content := make(map[string]any, len(f.children))
	for e, child := range f.children {
		content[e.String()] = child.fieldsV1()
	}
	if f.member && len(content) > 0 {
		content["."] = map[string]any{}
	}
	return content
}

// appendJSON writes what fieldsV1 returns, with sorted keys.
func (f *fieldSet) appendJSON(text []byte) []byte {
	text = append(text, '{')
	needsComma := f.member && len(f.children) > 0
	if needsComma {
		text = append(text, `".":{}`...)
	}
	for _, e := range slices.SortedFunc(maps.Keys(f.children), element.compare) {
		if needsComma {
			text = append(text, ',')
		}
		needsComma = true
		text = append(strconv.AppendQuote(text, e.String()), ':')
		text = f.children[e].appendJSON(text)
	}
	return append(text, '}')
}

func parseFieldsV1(content map[string]any) *fieldSet {
	f := &fieldSet{member: len(content) == 0 || content["."] != nil}
	for name, child := range content {
		if len(name) > len("f:") {
			f.add(element{form: name[0], text: name[len("f:"):]}, parseFieldsV1(asMap(child)))
		}
	}
	return f
}

// appliedFields returns the fields that an applied configuration claims.
func (s *shape) appliedFields(value any) *fieldSet {
	f := &fieldSet{}
	if fields := asMap(value); len(fields) > 0 && !s.isAtomic() {
		for name, item := range fields {
			child := s.child(name).appliedFields(item)
			if child != nil && !child.member && !s.declares(name) {
				child.member = true
			}
			f.add(fieldNamed(name), child)
		}
		return f.orNil()
	}
	if items, isList := value.([]any); isList && s.mergesItems() {
		for _, item := range items {
			f.add(s.identify(item), s.items.appliedFields(item).union(leaf))
		}
		return f.orNil()
	}
	return leaf
}

// changedFields returns the fields of value that old lacks, or in which it differs.
func (s *shape) changedFields(old, value any) *fieldSet {
	if value == nil || identical(old, value) {
		return nil
	}
	f := &fieldSet{member: old == nil}
	if fields, isMap := value.(map[string]any); isMap && !s.isAtomic() {
		for name, item := range fields {
			f.add(fieldNamed(name), s.child(name).changedFields(asMap(old)[name], item))
		}
		return f.orNil()
	}
	if items, isList := value.([]any); isList && s.mergesItems() {
		oldItems := s.itemsByIdentity(asList(old))
		for _, item := range items {
			e := s.identify(item)
			f.add(e, s.items.changedFields(oldItems[e], item))
		}
		return f.orNil()
	}
	if equal(old, value) {
		return nil
	}
	return leaf
}

func (s *shape) itemsByIdentity(items []any) map[element]any {
	byIdentity := make(map[element]any, len(items))
	for _, item := range items {
		byIdentity[s.identify(item)] = item
	}
	return byIdentity
}
