package rules

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model/record"
)

func TestStartsOfEitherVersionAreRead(t *testing.T) {
	const entry = `{"hash":"0123456789abcdef","time":"2027-01-01T07:00:00Z","generation":1}`
	start := Start{Hash: "0123456789abcdef", Time: at(1, 7), Generation: 1}
	for name, c := range map[string]struct {
		text string
		want Starts
	}{
		"none":                         {"", nil},
		"version 1":                    {`{"close":` + entry + `,"open":` + entry + `}`, Starts{"close": start, "open": start}},
		"version 1 without rules":      {`{}`, Starts{}},
		"rules named like our fields":  {`{"rules":` + entry + `,"version":` + entry + `}`, Starts{"rules": start, "version": start}},
		"version 2":                    {`{"version":2,"rules":{"version":` + entry + `}}`, Starts{"version": start}},
		"what is written":              {Starts{"open": start}.String(), Starts{"open": start}},
		"what is written for no rules": {Starts{}.String(), Starts{}},
	} {
		got, err := ReadStarts(map[string]string{StartsAnnotation: c.text})
		if diff := cmp.Diff(c.want, got); diff != "" || err != nil {
			t.Errorf("%s: %v: %s", name, err, diff)
		}
	}
}

func TestStartsThatCannotBeRightAreAnError(t *testing.T) {
	for _, text := range []string{
		"damaged", "null", `{"open":7}`, `{"version":3,"rules":{}}`, `{"open":{"hash":"01","generation":1}}`,
		`{"version":2,"rules":{"open":{"hash":"01","time":"2027-01-01T07:00:00Z","generation":-1}}}`,
	} {
		_, err := ReadStarts(map[string]string{StartsAnnotation: text})
		if _, is := errors.AsType[*record.Error](err); !is {
			t.Errorf("%s: the error is %v", text, err)
		}
	}
}

func TestARuleEditedWhileStoppedDoesNotFireAtItsOldTime(t *testing.T) {
	s := newShop()
	s.expect(t, at(1, 9), "open 1/08")
	s.edit(at(1, 10), func(rules []autoscalingv1alpha1.CronFederatedHPARule) { rules[1].Schedule = "0 20 * * *" })
	s.Status, _ = Stopped(s.CronFederatedHPA, Problem{Reason: record.Reason, Message: "it is damaged"}, at(1, 10))
	s.expect(t, at(1, 19), "")
	s.expect(t, at(1, 20), "close 1/20")
}
