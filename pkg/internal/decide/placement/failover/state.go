package failover

import (
	"errors"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/util/jsonpath"
)

// valuesField is in a short status that has no room for the fields which the rules read. It has what each jsonPath found in
// the whole status, and null for one that found no label value.
const valuesField = "tideway.io/preserved"

var (
	errNoValue = errors.New("finds no label value in the copy's status; correct the rule, or remove it")
	errNotKept = errors.New("has no value in the binding, which lacks the room or has had no report since the rule changed; use fewer rules, or remove this one")
)

// state is what a binding has of one copy's status.
type state struct {
	status map[string]any
	// onlyValues is true if the status has valuesField. The rules must not be run on the rest, which is only a part.
	onlyValues bool
	values     map[string]any
}

func stateIn(status []byte) state {
	var s state
	_ = utiljson.Unmarshal(status, &s.status) // none has no values
	s.values, s.onlyValues = s.status[valuesField].(map[string]any)
	return s
}

// find returns the label value at a JSONPath, or errNoValue or errNotKept.
func (s state) find(path string) (string, error) {
	var value string
	var found bool
	if s.onlyValues {
		kept, isKept := s.values[path]
		if !isKept {
			return "", errNotKept
		}
		value, found = kept.(string)
	} else {
		var text strings.Builder
		parsed := jsonpath.New("")
		found = s.status != nil && parsed.Parse(path) == nil && parsed.Execute(&text, s.status) == nil
		value = text.String()
	}
	if !found || len(validation.IsValidLabelValue(value)) > 0 {
		return "", errNoValue
	}
	return value, nil
}
