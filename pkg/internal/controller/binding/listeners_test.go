package binding

import (
	"testing"

	"github.com/tideway-io/tideway/pkg/internal/kube/queue"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

func TestNoChangeOfFollowedReportsIsMissed(t *testing.T) {
	for name, c := range map[string]struct {
		follows, changesInPass bool
		wantAtOnce, wantLater  bool
	}{
		"a change after the pass":              {follows: true, wantLater: true},
		"a change between reading and the end": {follows: true, changesInPass: true, wantAtOnce: true},
		"reports that are only read":           {changesInPass: true},
	} {
		l := newListeners()
		l.begin(web, db)
		if c.changesInPass {
			l.notify(db, queue.News)
		}
		var follow []model.Ref
		if c.follows {
			follow = append(follow, db)
		}
		priority, atOnce := l.settle(web, []model.Ref{db, db}, follow)
		later := len(l.notify(db, queue.News)) > 0
		if atOnce != c.wantAtOnce || atOnce && priority != queue.News || later != c.wantLater || len(l.of) > 0 {
			t.Errorf("%s: at once %t with priority %d, later %t, left %v", name, atOnce, priority, later, l.of)
		}
	}
}
