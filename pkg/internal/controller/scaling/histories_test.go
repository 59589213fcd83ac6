package scaling

import (
	"testing"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

func TestHistoriesAreAdmittedAFewAtATime(t *testing.T) {
	var pushed string
	backlog := newHistoryBacklog(func(ref model.Ref) { pushed += ref.Name })
	named := func(name string) model.Ref { return model.Ref{Name: name} }
	expect := func(when, want string) {
		t.Helper()
		if pushed != want {
			t.Errorf("%s: pushed %q, want %q", when, pushed, want)
		}
	}

	endFiring := backlog.beginPass(named("a"))
	for _, name := range []string{"a", "b", "c", "d", "c"} {
		backlog.add(named(name))
	}
	endFiring()
	expect("after the pass that fired", "ab")

	backlog.beginPass(named("d"))()
	expect("after a pass over one that waits", "ab")

	endSlow := backlog.beginPass(named("a"))
	for _, name := range []string{"b", "c", "d"} {
		backlog.beginPass(named(name))()
	}
	expect("beside a slow pass", "abcd")

	endSlow()
	backlog.add(named("a"))
	expect("after another firing", "abcda")
}
