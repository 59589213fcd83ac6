package record_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/tideway-io/tideway/pkg/internal/model/record"
)

type scale struct {
	Base int32  `json:"base,omitempty"`
	Rule string `json:"rule,omitempty"`
}

// format's version 1 called the base "count".
var format = record.Format[scale]{
	Key:     "example.io/scale",
	Version: 2,
	Migrate: func(_ int, text []byte) (scale, error) {
		var old struct{ Count int32 }
		err := json.Unmarshal(text, &old)
		return scale{Base: old.Count}, err
	},
	Check: func(s scale) error {
		if s.Base < 0 {
			return errors.New("the base is negative")
		}
		return nil
	},
}

func TestEveryKnownVersionOpens(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		want scale
	}{
		"no record":             {"", scale{}},
		"the present version":   {`{"version":2,"base":3,"rule":"open"}`, scale{Base: 3, Rule: "open"}},
		"an earlier one":        {`{"version":1,"count":3}`, scale{Base: 3}},
		"one without a version": {`{"count":3}`, scale{Base: 3}},
	} {
		if got, err := format.Read(c.text); got != c.want || err != nil {
			t.Errorf("%s: got %+v and the error %v, want %+v", name, got, err, c.want)
		}
	}
	unchanged := record.Format[scale]{Version: 2}
	if got, err := unchanged.Read(`{"base":3}`); got.Base != 3 || err != nil {
		t.Errorf("with no migration an earlier version gives %+v and the error %v", got, err)
	}
}

func TestARecordThatCannotBeUsedIsNeverTakenForEmpty(t *testing.T) {
	for name, text := range map[string]string{
		"cut short":               `{"version":2,"base":`,
		"blank":                   ` `,
		"null":                    `null`,
		"a list":                  `[]`,
		"text after it":           `{"version":2} {}`,
		"a later version":         `{"version":3,"base":3}`,
		"version zero":            `{"version":0}`,
		"a version that is text":  `{"version":"2"}`,
		"a field of a wrong type": `{"version":2,"rule":"open","base":"3"}`,
		"a count out of range":    `{"version":2,"base":4294967296}`,
		"an absurd value":         `{"version":2,"base":-5}`,
		"absurd once migrated":    `{"count":-5}`,
		"a migration that fails":  `{"count":"3"}`,
	} {
		got, err := format.Read(text)
		if _, isRecordError := errors.AsType[*record.Error](err); !isRecordError || !strings.Contains(err.Error(), format.Key) || got != (scale{}) {
			t.Errorf("%s: got %+v and the error %v, want only an error that names the key", name, got, err)
		}
	}
}

func TestWhatIsWrittenHasAVersionAndReadsBack(t *testing.T) {
	for value, want := range map[scale]string{
		{}:                    "",
		{Base: 3}:             `{"version":2,"base":3}`,
		{Base: 3, Rule: "{}"}: `{"version":2,"base":3,"rule":"{}"}`,
	} {
		text := format.Write(value)
		if read, err := format.Read(text); text != want || read != value || err != nil {
			t.Errorf("%+v is written as %s and read as %+v with the error %v, want %s", value, text, read, err, want)
		}
	}
}
