package failover

import (
	"encoding/json"
	"errors"

	"k8s.io/client-go/util/jsonpath"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
)

// PreservedFields are the top-level fields of a copy's status in which Evict may look for the state to preserve.
type PreservedFields struct {
	names []string
	// all is true if a rule does not begin with the name of a field.
	all bool
	// paths are those of the rules.
	paths []string
}

// PreservedFieldsOf returns nil if no state is preserved.
func PreservedFieldsOf(behavior policyv1alpha1.FailoverBehavior) *PreservedFields {
	var rules []policyv1alpha1.StatePreservationRule
	if own := behavior.Cluster; own != nil && own.StatePreservation != nil {
		rules = append(rules, own.StatePreservation.Rules...)
	}
	if own := behavior.Application; own != nil && own.StatePreservation != nil {
		rules = append(rules, own.StatePreservation.Rules...)
	}
	if len(rules) == 0 {
		return nil
	}
	fields := &PreservedFields{}
	for _, rule := range rules {
		fields.add(rule.JSONPath)
	}
	return fields
}

func (f *PreservedFields) add(path string) {
	f.paths = append(f.paths, path)
	parsed, err := jsonpath.Parse("", path)
	if err != nil {
		f.all = true // so that the state is still there once the rule is corrected
		return
	}
	for _, node := range parsed.Root.Nodes {
		expression, isExpression := node.(*jsonpath.ListNode)
		if !isExpression || len(expression.Nodes) == 0 {
			continue
		}
		if field, isField := expression.Nodes[0].(*jsonpath.FieldNode); isField && field.Value != "" {
			f.names = append(f.names, field.Value)
		} else {
			f.all = true
		}
	}
}

// AddTo returns a part of a status, which may be nil, with the state to preserve from the whole. All are JSON objects.
//
// The state takes at most about mostBytes. It is the fields with which the rules begin, so that a rule can still be corrected
// once its cluster is down. If those are too long it is only the values that the rules find, and failing that a note that
// there are none.
func (f *PreservedFields) AddTo(part, whole []byte, mostBytes int) []byte {
	fits := func(text []byte) bool { return len(text) <= len(part)+mostBytes }
	state := stateIn(whole)
	if !state.onlyValues {
		if text := f.withFields(part, whole); fits(text) {
			return text
		}
	}
	values := map[string]*string{}
	for _, path := range f.paths {
		switch value, err := state.find(path); {
		case err == nil:
			values[path] = &value
		case errors.Is(err, errNoValue):
			values[path] = nil
		}
	}
	if text := withValues(part, values); fits(text) {
		return text
	}
	return withValues(part, map[string]*string{})
}

func (f *PreservedFields) withFields(part, whole []byte) []byte {
	var fields map[string]json.RawMessage
	if f.all || json.Unmarshal(whole, &fields) != nil {
		return whole
	}
	kept := fieldsOf(part)
	for _, name := range f.names {
		if value, has := fields[name]; has {
			kept[name] = value
		}
	}
	text, _ := json.Marshal(kept) // they were decoded from JSON
	return text
}

func withValues(part []byte, values map[string]*string) []byte {
	kept := fieldsOf(part)
	kept[valuesField], _ = json.Marshal(values) // strings always encode
	text, _ := json.Marshal(kept)               // they were decoded from JSON
	return text
}

func fieldsOf(status []byte) map[string]json.RawMessage {
	fields := map[string]json.RawMessage{}
	_ = json.Unmarshal(status, &fields) // none has no fields
	return fields
}
