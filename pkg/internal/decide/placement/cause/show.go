// Package cause works out why a copy is short of pods, and when to look at those pods. It is pure.
package cause

import (
	"strings"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/model/terminal"
)

// ByCluster returns all the causes in a binding's status, also those of the clusters that it has no whole item for.
func ByCluster(status workv1alpha2.ResourceBindingStatus) map[string]workv1alpha2.Cause {
	causes := map[string]workv1alpha2.Cause{}
	for _, shared := range status.MoreCauses {
		for _, cluster := range shared.Clusters {
			causes[cluster] = workv1alpha2.Cause{Reason: shared.Reason, Message: shared.Message, Since: shared.Since}
		}
	}
	for _, item := range status.AggregatedStatus {
		if item.Cause != nil {
			causes[item.ClusterName] = *item.Cause
		}
	}
	return causes
}

// Text is a cause in one line.
func Text(c workv1alpha2.Cause) string {
	if c.Message == "" {
		return c.Reason
	}
	return c.Reason + ": " + c.Message
}

// Command returns the command that shows more about the cause of a workload's copy in a cluster. It is safe to paste into a shell.
func Command(cluster string, workload model.Ref, c workv1alpha2.Cause) string {
	words := append([]string{"tidectl"}, whatToAsk(workload, c)...)
	if workload.Namespace != "" {
		words = append(words, "-n", quote(workload.Namespace))
	}
	return strings.Join(append(words, "-C", quote(cluster)), " ")
}

func whatToAsk(workload model.Ref, c workv1alpha2.Cause) []string {
	switch {
	case c.Reason == workv1alpha2.CauseCrashLoopBackOff && c.Pod != "" && c.Container != "":
		return []string{"logs", quote("pod/" + c.Pod), "-c", quote(c.Container), "--previous"}
	case c.Pod != "":
		return []string{"describe", quote("pod/" + c.Pod)}
	case c.Reason == workv1alpha2.CauseFailedCreate:
		return []string{"get", "events", "--field-selector", "reason=FailedCreate"}
	case c.Reason == workv1alpha2.CauseNoPods || c.Reason == workv1alpha2.CauseDeadlineExceeded:
		return []string{"describe", quote(strings.ToLower(workload.GroupKind.String()) + "/" + workload.Name)}
	}
	return []string{"get", "pods"}
}

func quote(word string) string { return terminal.Quote(terminal.Plain(word)) }
