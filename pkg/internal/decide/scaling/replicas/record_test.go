package replicas

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/record"
)

func mustRead(t interface{ Fatal(...any) }, text string) Record {
	stored, err := ReadRecord(map[string]string{Annotation: text})
	if err != nil {
		t.Fatal(err)
	}
	return stored
}

func TestEveryFieldOfVersion1IsRead(t *testing.T) {
	const text = `{"base":3,"written":7,` +
		`"fired":{"replicas":{"kind":"CronHPA","source":"hours","rule":"close","due":"2027-01-01T18:00:00Z","at":"2027-01-01T18:00:01Z"}},` +
		`"by":{"source":"FederatedHPA","name":"web","at":"2027-01-01T18:00:01Z","why":"cpu is low"},` +
		`"steps":[{"at":"2027-01-01T18:00:01Z","change":-4}],"members":{"east":2,"west":1},` +
		`"waits":[{"reason":"Draining","message":"pod web-6 drains"}],` +
		`"rival":{"source":"window day of ScalingPlan shop","count":3,"times":2,"manager":"argocd"},` +
		`"narrowed":{"own":{"minReplicas":1},"written":{"minReplicas":5}}}`
	due := time.Date(2027, 1, 1, 18, 0, 0, 0, time.UTC)
	at := due.Add(time.Second)
	want := Record{
		Base: new(int32(3)), Written: new(int32(7)),
		Fired:    map[Field]Fired{Count: {Kind: "CronHPA", Source: "hours", Rule: "close", Due: due, At: at}},
		By:       &Author{Source: Autoscaler, Name: "web", At: at, Why: "cpu is low"},
		Steps:    []Step{{At: at, Change: -4}},
		Members:  map[string]int32{"east": 2, "west": 1},
		Waits:    []model.Wait{{Reason: WaitDrain, Message: "pod web-6 drains"}},
		Rival:    &Rival{Source: "window day of ScalingPlan shop", Count: 3, Times: 2, Manager: "argocd"},
		Narrowed: &Narrowed{Own: Values{Min: 1}, Written: Values{Min: 5}},
	}
	for _, text := range []string{text, want.String()} {
		if diff := cmp.Diff(want, mustRead(t, text)); diff != "" {
			t.Errorf("%s: %s", text, diff)
		}
	}
	if diff := cmp.Diff(Record{}, mustRead(t, "{}")); diff != "" {
		t.Errorf("an empty record of version 1: %s", diff)
	}
}

func TestARecordThatCannotBeRightIsAnError(t *testing.T) {
	for name, text := range map[string]string{
		"it is no JSON":                   "damaged",
		"it is cut off":                   `{"base":3,"writ`,
		"it is null":                      "null",
		"it is a list":                    "[]",
		"a field has another type":        `{"base":"three"}`,
		"it has a later version":          `{"version":3,"base":3}`,
		"its base is negative":            `{"base":-5,"written":3}`,
		"its base overflows":              `{"base":4294967296,"written":3}`,
		"its written count is negative":   `{"version":2,"base":3,"written":-1}`,
		"a member's count is negative":    `{"members":{"east":-1}}`,
		"a rival's count is negative":     `{"rival":{"count":-1}}`,
		"a narrowed bound has no own one": `{"narrowed":{"own":{},"written":{"maxReplicas":5}}}`,
	} {
		_, err := ReadRecord(map[string]string{Annotation: text})
		if _, is := errors.AsType[*record.Error](err); !is {
			t.Errorf("%s: the error is %v", name, err)
		}
	}
}
