package replicas

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestLimit(t *testing.T) {
	for bounds, c := range map[string]struct {
		limit Limit
		// want is what becomes of 0, 4 and 9.
		want [3]int32
	}{
		"no bounds":  {Limit{}, [3]int32{0, 4, 9}},
		"at least 2": {Limit{Min: 2}, [3]int32{2, 4, 9}},
		"at most 5":  {Limit{Max: 5}, [3]int32{0, 4, 5}},
		"2 to 5":     {Limit{Min: 2, Max: 5}, [3]int32{2, 4, 5}},
		"asleep":     {Limit{Sleep: true}, [3]int32{}},
	} {
		l := c.limit
		if got := [3]int32{l.Clamp(0), l.Clamp(4), l.Clamp(9)}; got != c.want || l.Bounds() != bounds {
			t.Errorf("%s is called %q and gives %v", bounds, l.Bounds(), got)
		}
		awake, asleep := l, Limit{}
		if l.Sleep {
			awake, asleep = asleep, awake
		}
		if l.Awake() != awake || l.Asleep() != asleep {
			t.Errorf("%s is %+v awake and %+v asleep", bounds, l.Awake(), l.Asleep())
		}
	}
}

func TestRival(t *testing.T) {
	night := Limit{Plan: "hours", Window: "night", Sleep: true}
	seen := func(times int32) *Rival { return &Rival{Source: night.Source(), Count: 4, Times: times} }
	for name, c := range map[string]struct {
		live               int32
		limit              Limit
		known, want        *Rival
		reverted, conceded bool
	}{
		"the window's count stands": {live: 0, limit: night},
		"the base is put back":      {live: 4, limit: night, want: seen(1), reverted: true},
		"it is remembered":          {live: 0, limit: night, known: seen(1), want: seen(1)},
		"the third time":            {live: 4, limit: night, known: seen(2), want: seen(3), reverted: true, conceded: true},
		"another count is an edit":  {live: 5, limit: night, known: seen(2)},
		"the window has closed":     {live: 4, known: seen(3)},
		"another window starts afresh": {
			live: 4, limit: Limit{Plan: "hours", Window: "low", Max: 1}, known: seen(3),
			want: &Rival{Source: "window low of ScalingPlan hours", Count: 4, Times: 1}, reverted: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, reverted := Input{Live: Values{Count: c.live}, Record: Record{Base: new(int32(4)), Written: new(int32(0)), Rival: c.known}}.Rival(c.limit)
			if diff := cmp.Diff(c.want, got); diff != "" || reverted != c.reverted || got.Conceded() != c.conceded {
				t.Errorf("reverted is %t and conceded %t\n%s", reverted, got.Conceded(), diff)
			}
		})
	}
}

func TestManagers(t *testing.T) {
	object := build.YAML[metav1.ObjectMeta](`managedFields: [
		{manager: argo, fieldsV1: {"f:spec": {"f:replicas": {}}}}, {manager: kubectl, subresource: scale},
		{manager: labeller, fieldsV1: {"f:metadata": {}}}, {manager: kube, subresource: status, fieldsV1: {"f:status": {"f:replicas": {}}}}]`)
	if diff := cmp.Diff([]string{"argo", "kubectl"}, Managers(&object)); diff != "" {
		t.Error(diff)
	}
}

func TestNarrow(t *testing.T) {
	day := Limit{Min: 10, Max: 50}
	raised := &Narrowed{Own: Values{Min: 2}, Written: Values{Min: 10}}
	for name, c := range map[string]struct {
		live, rule, write Values
		limit             Limit
		before, after     *Narrowed
		quiet             bool
	}{
		"a floor":                   {live: Values{Min: 2, Max: 20}, limit: day, write: Values{Min: 10}, after: raised},
		"a floor above the maximum": {live: Values{Min: 2, Max: 4}, limit: day, write: Values{Min: 10, Max: 10}, after: &Narrowed{Own: Values{Min: 2, Max: 4}, Written: Values{Min: 10, Max: 10}}},
		"a second look":             {live: Values{Min: 10, Max: 20}, limit: day, before: raised, after: raised, quiet: true},
		"a sleep leaves it alone":   {live: Values{Min: 2, Max: 20}, limit: Limit{Sleep: true}, quiet: true},
		"the close puts it back":    {live: Values{Min: 10, Max: 20}, before: raised, write: Values{Min: 2}},
		"an edit meanwhile stands":  {live: Values{Min: 12, Max: 20}, before: raised},
		"a rule is kept for later":  {live: Values{Min: 10, Max: 20}, rule: Values{Min: 3}, limit: day, before: raised, after: &Narrowed{Own: Values{Min: 3}, Written: Values{Min: 10}}},
	} {
		t.Run(name, func(t *testing.T) {
			in := Input{Live: c.live, Record: Record{Narrowed: c.before}, Now: hour(2)}
			if c.rule != nil {
				in.Due = []Firing{firing("rules", 0, 1, c.rule)}
			}
			d := Decide(in)
			write := d.Narrow(in, c.limit)
			if diff := cmp.Diff(c.write, d.Write) + cmp.Diff(c.after, d.Record.Narrowed); diff != "" || write == c.quiet {
				t.Errorf("write is %t\n%s", write, diff)
			}
		})
	}
}
