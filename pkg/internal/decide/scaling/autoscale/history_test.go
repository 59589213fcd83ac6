package autoscale

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tideway-io/tideway/pkg/internal/model/record"
)

func TestHistoryOfEitherVersionIsRead(t *testing.T) {
	want := History{Target: "web", Latest: 3, Earlier: []Entry{{Count: 12, Until: noon}}}
	for _, text := range []string{`{"target":"web","latest":3,"earlier":[{"count":12,"until":"2027-01-01T12:00:00Z"}]}`, want.String()} {
		got, err := ReadHistory(map[string]string{HistoryAnnotation: text})
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s: %v: %s", text, err, diff)
		}
	}
}

func TestHistoryThatCannotBeRightIsAnError(t *testing.T) {
	for _, text := range []string{
		"damaged", "{}", `{"version":3,"target":"web"}`, `{"target":"web","latest":-1}`, `{"target":"web","latest":1,"earlier":[{"count":-1}]}`,
	} {
		_, err := ReadHistory(map[string]string{HistoryAnnotation: text})
		if _, is := errors.AsType[*record.Error](err); !is {
			t.Errorf("%s: the error is %v", text, err)
		}
	}
}
