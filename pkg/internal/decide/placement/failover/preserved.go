package failover

import (
	"encoding/json"

	"k8s.io/client-go/util/jsonpath"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
)

// PreservedFields are the top-level fields of a copy's status in which Evict may look for the state to preserve.
type PreservedFields struct {
	names []string
	// all is true if a rule does not begin with the name of a field.
	all bool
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

// AddTo returns a part of a status, which may be nil, with the preserved fields of the whole. All are JSON objects.
func (f *PreservedFields) AddTo(part, whole []byte) []byte {
	var fields map[string]json.RawMessage
	if f.all || json.Unmarshal(whole, &fields) != nil {
		return whole
	}
	kept := map[string]json.RawMessage{}
	_ = json.Unmarshal(part, &kept) // none has no fields
	for _, name := range f.names {
		if value, has := fields[name]; has {
			kept[name] = value
		}
	}
	text, _ := json.Marshal(kept) // they were decoded from JSON
	return text
}
