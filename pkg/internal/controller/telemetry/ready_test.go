package telemetry

import (
	"testing"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

func TestAScrapeDecodesOnlyTheStatusesThatChanged(t *testing.T) {
	kind := model.Kind{CountsReady: true}
	two, three := &delivery.Copy{Status: []byte(`{"readyReplicas":2}`)}, &delivery.Copy{Status: []byte(`{"readyReplicas":3}`)}
	first := readyCounts{}.next()
	first.of(two, kind)

	second := first.next()
	if allocations := testing.AllocsPerRun(10, func() { second.of(two, kind) }); allocations > 0 {
		t.Errorf("a status that has not changed costs %v allocations", allocations)
	}
	if same, changed := second.of(two, kind), second.of(three, kind); same != 2 || changed != 3 {
		t.Errorf("the counts are %d and %d; want 2 and 3", same, changed)
	}

	third := second.next()
	third.of(three, kind)
	if kept := len(third.next().earlier); kept != 1 {
		t.Errorf("%d statuses are kept after a scrape that saw one", kept)
	}
}
