package mirror

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

var noon = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

func TestLead(t *testing.T) {
	ref := new(model.NewRef("apps/v1", "StatefulSet", "shop", "a"))
	mirrors, follows, careful := Settings{Follows: ref}, Settings{Follows: ref, Leader: true}, Settings{Follows: ref, Leader: true, AwaitLeader: true}
	for name, c := range map[string]struct {
		settings Settings
		upstream Upstream
		// want is the count for a workload that has 5, or -1 for no lead.
		want  int32
		waits int
	}{
		"a mirror takes the count":           {mirrors, Upstream{Count: 0}, 0, 0},
		"a missing reference leads nowhere":  {mirrors, Upstream{Problem: "gone"}, -1, 1},
		"force needs no reference":           {Settings{Follows: ref, Force: new(int32(9))}, Upstream{Problem: "gone"}, 9, 1},
		"a follower grows at once":           {follows, Upstream{Count: 8}, 8, 0},
		"or once the leader is ready":        {careful, Upstream{Count: 8}, 5, 1},
		"as it now is":                       {careful, Upstream{Count: 8, Ready: true}, 8, 0},
		"it shrinks with an unready leader":  {careful, Upstream{Count: 2, InForce: 2}, 2, 0},
		"but not ahead of its drain":         {follows, Upstream{Count: 2, InForce: 4}, 4, 1},
		"which never raises it":              {follows, Upstream{Count: 2, InForce: 9}, 5, 1},
		"nor while a member may still drain": {follows, Upstream{Count: 2, InForce: 2, Silent: "east"}, 5, 1},
	} {
		lead, waits := c.settings.Lead(c.upstream, 5)
		if got := ptr.Deref(lead, replicas.Lead{Count: -1}).Count; got != c.want || len(waits) != c.waits {
			t.Errorf("%s: got %d and %v, want %d and %d waits", name, got, waits, c.want, c.waits)
		}
	}
}

func TestCycle(t *testing.T) {
	links := map[string]string{"a": "b", "b": "c", "c": "b", "self": "self", "d": "end"}
	follows := func(ref model.Ref) *model.Ref {
		if next, found := links[ref.Name]; found {
			return &model.Ref{Name: next}
		}
		return nil
	}
	for start, want := range map[string][]string{"a": nil, "b": {"b", "c", "b"}, "self": {"self", "self"}, "d": nil} {
		if diff := cmp.Diff(want, Cycle(model.Ref{Name: start}, follows)); diff != "" {
			t.Errorf("from %s: %s", start, diff)
		}
	}
}

func TestSpaced(t *testing.T) {
	shrank := func(ago, spacing time.Duration) Zone {
		return Zone{Name: "a", LastDownscale: noon.Add(-ago).Format(time.RFC3339), Spacing: spacing, Steady: true}
	}
	const h = time.Hour
	for name, c := range map[string]struct {
		settings Settings
		others   []Zone
		want     string
		left     time.Duration
	}{
		"no other has shrunk":             {Settings{Spacing: h}, []Zone{{Name: "a"}}, "", 0},
		"the newest stamp counts":         {Settings{Spacing: 3 * h}, []Zone{shrank(h, 0), shrank(2*h, 0)}, "until 2027-01-01T14:00:00Z", 2 * h},
		"so does the other's longer time": {Settings{Spacing: h}, []Zone{shrank(h, 4*h)}, "less than 4h0m0s ago", 3 * h},
		"the time is up":                  {Settings{Spacing: h}, []Zone{shrank(h, h)}, "", 0},
		"nobody asks for a pause":         {Settings{}, []Zone{{Name: "a", LastDownscale: "?"}}, "", 0},
		"an unreadable stamp blocks":      {Settings{Spacing: h}, []Zone{{Name: "a", LastDownscale: "?"}}, "of zone a is no RFC 3339 time", 0},
		"a forced count does not wait":    {Settings{Spacing: h, Force: new(int32(1))}, []Zone{shrank(0, h)}, "", 0},
		"unless there is a hook":          {Settings{Hook: &Address{}, Force: new(int32(1))}, []Zone{shrank(0, h)}, "zone a shrank", h},
		"a hook waits for steady zones":   {Settings{Hook: &Address{}}, []Zone{{Name: "c"}}, "all pods of zone c", 0},
	} {
		wait, until := c.settings.Spaced(c.others, noon)
		got := ptr.Deref(wait, model.Wait{}).Message
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") || max(until.Sub(noon), 0) != c.left {
			t.Errorf("%s: got %q until %s, want %q for %s", name, got, until, c.want, c.left)
		}
	}
}

func TestADepartureThatCannotBeReadStopsADecrease(t *testing.T) {
	for text, stops := range map[string]bool{
		"":                               false,
		"a 2027-01-01T10:00:00Z 1h0m0s":  false,
		"a 2027-01-01T10:00:00Z 0s":      false,
		"a 2027-01-01T11:59:00Z":         true,
		"a 2027-01-01T11:59:00Z an-hour": true,
		"a 2027-01-01T11:59:00Z -1h0m0s": true,
		"a yesterday 1h0m0s":             true,
	} {
		own := unstructured.Unstructured{}
		own.SetName("b")
		own.SetAnnotations(map[string]string{DepartedAnnotation: text})
		wait, _ := Settings{}.Spaced(OtherZones([]unstructured.Unstructured{own}, "b"), noon)
		if (wait != nil) != stops || stops && !strings.Contains(wait.Message, DepartedAnnotation) {
			t.Errorf("%q: got the wait %v", text, wait)
		}
	}
}
