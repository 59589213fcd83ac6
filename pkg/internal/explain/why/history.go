package why

import (
	"fmt"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/explain/changes"
)

const mostLastChanges = 5

// ExplainWithHistory is Explain with the last changes of the count. Those cost too much for a list of all workloads.
func ExplainWithHistory(f Facts, now time.Time) Report {
	report := Explain(f, now)
	var err error
	report.LastChanges, err = changes.Recent(f.Object.Unstructured, f.Binding, mostLastChanges)
	if err != nil {
		report.Waiting = append(report.Waiting, fmt.Sprintf("its changes are not recorded: %v", err))
	}
	return report
}
