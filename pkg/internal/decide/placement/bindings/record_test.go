package bindings

import (
	"errors"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/departure"
	"github.com/tideway-io/tideway/pkg/internal/model/record"
)

func annotated(departing, text string) *Binding {
	return &Binding{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{DepartingAnnotation: departing, RecordAnnotation: text}}}
}

func TestEarlierRecordsOpenWhole(t *testing.T) {
	noon := time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	type causes = map[string]departure.Cause
	for name, c := range map[string]struct {
		departing, text string
		want            Record
	}{
		"none":                               {},
		"format 1, with departures and none": {departing: "a,b", want: Record{Causes: causes{"a": departure.PlacementDropped, "b": departure.PlacementDropped}}},
		"format 1, with every field": {
			departing: "c",
			text: `{"move":{"ready":4,"counts":{"a":2}},"unhealthy":{"a":"2027-01-01T12:00:00Z"},` +
				`"displaced":{"b":{"cap":1,"replicas":3,"tainted":true,"wellSince":"2027-01-01T12:00:00Z"}},"labels":{"a":{"job":"7"}},` +
				`"completions":{"a":5},"released":["c"],"overrides":["OverridePolicy shop/mirror"]}`,
			want: Record{
				Move: &placement.Move{Ready: 4, Counts: map[string]int32{"a": 2}}, Unhealthy: map[string]time.Time{"a": noon},
				Displaced: map[string]*Displacement{"b": {Cap: 1, Replicas: 3, Tainted: true, WellSince: noon}},
				Labels:    map[string]map[string]string{"a": {"job": "7"}}, Completions: map[string]int32{"a": 5},
				Released: []string{"c"}, Overrides: []string{"OverridePolicy shop/mirror"}, Causes: causes{"c": departure.PlacementDropped},
			},
		},
		"causes, and no version": {
			departing: "a,b", text: `{"causes":{"a":"","b":"LastUserLeft","gone":"UserAsked"},"starts":{"c":3}}`,
			want: Record{Causes: causes{"a": departure.NoCause, "b": departure.LastUserLeft}, Starts: map[string]int32{"c": 3}},
		},
		"version 2 has no cause that it does not state": {
			departing: "a", text: `{"version":2,"sent":["b"]}`, want: Record{Sent: []string{"b"}, Causes: causes{"a": departure.NoCause}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := ReadRecord(annotated(c.departing, c.text))
			if diff := gocmp.Diff(c.want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
				t.Fatal(err, diff)
			}
			again, err := ReadRecord(annotated(c.departing, got.String()))
			if diff := gocmp.Diff(got, again); err != nil || diff != "" {
				t.Errorf("written as %s: %v %s", got, err, diff)
			}
		})
	}
}

func TestARecordThatTidewayCannotHaveWrittenIsAnError(t *testing.T) {
	for _, text := range []string{
		`{"move":`, `null`, `[]`, `{"version":3}`, `{"version":0}`, `{"starts":{"a":"many"}}`, `{"causes":{"a":"Boredom"}}`,
		`{"displaced":{"a":null}}`, `{"displaced":{"a":{"cap":-1}}}`, `{"move":{"ready":-1}}`, `{"move":{"counts":{"a":-1}}}`,
		`{"completions":{"a":-1}}`, `{"left":{"a":-1}}`, `{"counts":{"a":-1}}`, `{"version":2,"starts":{"a":-5}}`, `{"fullShares":{"a":-1}}`,
		`{"assigned":{"count":-1}}`, `{"assigned":{"shares":{"a":-1}}}`, `{"volumes":{"places":[{"a":-1}]}}`,
	} {
		_, err := ReadRecord(annotated("a", text))
		if _, typed := errors.AsType[*record.Error](err); !typed {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestADepartureWhoseRecordWasRemovedHasNoCause(t *testing.T) {
	b := &Binding{}
	b.Annotations = map[string]string{DepartingAnnotation: "east", CausesAnnotation: RecordAnnotation}
	r, err := ReadRecord(b)
	if cause, listed := r.Causes["east"]; err != nil || !listed || cause != departure.NoCause {
		t.Errorf("the causes are %v (error: %v), want east with none", r.Causes, err)
	}
}

func TestLastPlacement(t *testing.T) {
	want := LastPlacement{AffinityName: "first", Shares: map[string]int32{"a": 2}, Volumes: placement.Volumes{Places: placement.Places{{"a": 2}}}}
	for _, text := range []string{want.String(), `{"placement":null,"affinityName":"first","shares":{"a":2},"volumes":{"places":[{"a":2}]}}`} {
		got, err := ReadLastPlacement(map[string]string{LastPlacementKey: text})
		if diff := gocmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v %s", text, err, diff)
		}
	}
	for _, text := range []string{"", "{", `{"version":2,"shares":{"a":1}}`, `{"shares":{"a":-1}}`} {
		if _, err := ReadLastPlacement(map[string]string{LastPlacementKey: text}); err == nil {
			t.Errorf("%q can be read", text)
		}
	}
}
