package member

import "time"

// fewMembers is the most for which a pass that reads them all is cheap enough to follow each one's news.
const fewMembers = 100

// GatherTime is how long the news of single members is collected before a pass that reads all of them. It grows as the
// cost of that pass does, so such passes take the same share of a core however many members there are.
func GatherTime(members int) time.Duration {
	if members <= fewMembers {
		return 0
	}
	return time.Duration(members) * time.Millisecond
}

// GatherTimeAfter is GatherTime for a notice. One that is not about a single member is acted on at once.
func GatherTimeAfter(fleet Fleet, notice Notice) time.Duration {
	if notice.Cluster == "" {
		return 0
	}
	plan, _ := fleet.Report(notice.Ref, notice.Cluster)
	if plan == nil {
		return 0
	}
	return GatherTime(len(plan.Targets))
}
