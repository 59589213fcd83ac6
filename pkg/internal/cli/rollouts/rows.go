package rollouts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/cause"
)

const (
	// mostListed is how many clusters a stage may have for each to get a row.
	mostListed = 10
	// mostAlike is how many of a larger stage's get one, among those that need attention for the same reason.
	mostAlike = 3
)

// row is one cluster, or several that stand alike.
type row struct {
	stage, clusters, revision, state string
	until                            time.Time
	// detail says what it waits for or has failed of, and command shows more.
	detail, command string
}

// left is the time to its deadline, or to the end of its soak.
func (r row) left(now time.Time) string {
	if r.until.IsZero() {
		return "-"
	}
	return duration.HumanDuration(max(0, r.until.Sub(now).Round(time.Second)))
}

func rowOf(c Cluster) row {
	r := row{stage: cmp.Or(c.Stage, "-"), clusters: c.Name, revision: c.Revision, state: string(c.State), detail: c.Message, command: c.Command}
	if c.Until != nil {
		r.until = c.Until.Time
	}
	// The message of a cluster that is being tested quotes the cause already.
	if c.Cause != nil && r.detail == "" {
		r.detail = cause.Text(*c.Cause)
	}
	return r
}

func needsAttention(c Cluster) bool {
	switch c.State {
	case rolloutv1alpha1.StateFailed, rolloutv1alpha1.StateUpdating, rolloutv1alpha1.StateSkipped:
		return true
	}
	return c.Cause != nil || c.Message != ""
}

// rowsOf are as few for a stage of 1,000 clusters as for one of 20.
func rowsOf(stage Stage) (rows []row) {
	if len(stage.Clusters) == 0 {
		return []row{{stage: stage.Name, clusters: "(none)", revision: "-", state: "-"}}
	}
	if len(stage.Clusters) <= mostListed {
		for _, c := range stage.Clusters {
			rows = append(rows, rowOf(c))
		}
		return rows
	}
	for _, group := range groupAlike(stage.Clusters) {
		listed, others := 0, "%d clusters"
		if needsAttention(group[0]) {
			listed, others = mostAlike, "and %d more"
		}
		if len(group) <= listed+1 {
			listed = len(group)
		}
		for _, c := range group[:listed] {
			rows = append(rows, rowOf(c))
		}
		if rest := group[listed:]; len(rest) > 0 {
			rows = append(rows, sumOf(rest, others))
		}
	}
	return rows
}

// groupAlike puts those that need attention first.
func groupAlike(clusters []Cluster) (groups [][]Cluster) {
	indexes := map[string]int{}
	for _, c := range clusters {
		key := fmt.Sprint(c.State, " ", c.Revision, " ", needsAttention(c))
		if c.Cause != nil {
			key += c.Cause.Reason
		}
		if _, known := indexes[key]; !known {
			indexes[key], groups = len(groups), append(groups, nil)
		}
		groups[indexes[key]] = append(groups[indexes[key]], c)
	}
	rank := func(group []Cluster) int {
		switch {
		case group[0].State == rolloutv1alpha1.StateFailed:
			return 0
		case needsAttention(group[0]):
			return 1
		}
		return 2
	}
	slices.SortStableFunc(groups, func(a, b []Cluster) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), strings.Compare(string(a[0].State), string(b[0].State)))
	})
	return groups
}

// sumOf has the time of the last to end. format takes their number.
func sumOf(group []Cluster, format string) row {
	sum := rowOf(group[0])
	sum.clusters, sum.detail, sum.command = fmt.Sprintf(format, len(group)), "", ""
	for _, c := range group {
		if c.Until != nil && c.Until.After(sum.until) {
			sum.until = c.Until.Time
		}
	}
	return sum
}
