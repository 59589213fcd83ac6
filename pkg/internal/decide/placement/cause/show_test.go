package cause

import (
	"testing"

	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

func TestCommand(t *testing.T) {
	web := model.NewRef("apps/v1", "Deployment", "shop", "web")
	for name, test := range map[string]struct {
		cause workv1alpha2.Cause
		want  string
	}{
		"a crash is in the last run's log": {workv1alpha2.Cause{Reason: "CrashLoopBackOff", Pod: "web-1", Container: "app"}, "logs pod/web-1 -c app --previous"},
		"a pod is described":               {workv1alpha2.Cause{Reason: "Unschedulable", Pod: "web-1"}, "describe pod/web-1"},
		"a refusal is in the Events":       {workv1alpha2.Cause{Reason: "FailedCreate"}, "get events --field-selector reason=FailedCreate"},
		"without pods, the workload":       {workv1alpha2.Cause{Reason: "NoPods"}, "describe deployment.apps/web"},
		"a shared cause names no pod":      {workv1alpha2.Cause{Reason: "CrashLoopBackOff"}, "get pods"},
		"a name stays one word":            {workv1alpha2.Cause{Reason: "Pending", Pod: "a'b $c\n"}, `describe 'pod/a'\''b $c '`},
	} {
		t.Run(name, func(t *testing.T) {
			if got, want := Command("east", web, test.cause), "tidectl "+test.want+" -n shop -C east"; got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}
