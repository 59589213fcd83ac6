package rules

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	extensionsv1 "github.com/tideway-io/tideway/apis/extensions/v1"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func cronHPA(crons string) *extensionsv1.CronHPA {
	return new(build.YAML[extensionsv1.CronHPA](`
		metadata: {name: hours, uid: one, generation: 1, creationTimestamp: "2027-01-01T07:00:00Z", annotations: {}}
		spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: till}, crons: [` + crons + `]}`))
}

func TestCronHPASchedules(t *testing.T) {
	for _, c := range []struct {
		schedule, zone string
		want           time.Time
	}{
		{schedule: "0 20 * * 7", want: at(3, 20)},
		{schedule: "0 20 * * *", zone: "Asia/Shanghai", want: at(1, 12)},
		{schedule: "0 8 */2 * mon", want: at(11, 8)}, // both fields must match; for a CronFederatedHPA, either
		{schedule: "0 8 1-31 * mon", want: at(1, 8)},
	} {
		view := FromCronHPA(cronHPA(`{schedule: "`+c.schedule+`"}`), c.zone)
		starts, _ := UpdateStarts(view, nil, at(1, 7), at(1, 7))
		if got := Evaluate(view, starts, at(1, 7))[0]; !got.Next.Equal(c.want) || got.Problem != nil {
			t.Errorf("%s is next due %v (problem: %v), want %v", c.schedule, got.Next, got.Problem, c.want)
		}
	}
}

func TestCronHPAEntriesCountFromTheirOwnStart(t *testing.T) {
	const open, shut = `{schedule: "0 8 * * *", targetReplicas: 20}`, `{schedule: "0 18 * * *"}`
	object := cronHPA(open + "," + open)
	s := &shop{CronFederatedHPA: FromCronHPA(object, "")}
	s.expect(t, at(1, 9), `"0 8 * * *" to 20 1/08, "0 8 * * *" to 20 (2) 1/08`)
	if got := CronHPAStatus(object.Status, s.Status).LastScheduleTime; got == nil || !got.Time.Equal(at(1, 9)) {
		t.Errorf("lastScheduleTime is %v, want the actual time", got)
	}

	// The new entry has had a time since the last success, and the old one, now in second place, has missed one.
	s.Spec, s.Generation, s.edited = FromCronHPA(cronHPA(shut+","+open), "").Spec, 2, at(2, 9)
	s.expect(t, at(2, 10), `"0 8 * * *" to 20 2/08`)
	s.expect(t, at(2, 18), `"0 18 * * *" to 0 2/18`)
}

func TestTakingOverFromTKE(t *testing.T) {
	object := cronHPA(`{schedule: "0 8 * * *", targetReplicas: 20}, {schedule: "0 18 * * *"}`)
	object.Status.LastScheduleTime = &metav1.Time{Time: at(5, 8).Add(time.Second)}
	states := Evaluate(FromCronHPA(object, ""), Inherited(object, "", at(5, 19)), at(5, 19))
	if states[0].Due != nil || states[1].Due == nil {
		t.Errorf("due: %v and %v; want only the entry that TKE missed", states[0].Due, states[1].Due)
	}
	if object.Status.Conditions = []metav1.Condition{{}}; Inherited(object, "", at(5, 19)) != nil {
		t.Error("a CronHPA that Tideway has reported on was taken for TKE's")
	}
}

func TestCronHPACannotSetBounds(t *testing.T) {
	object := cronHPA(`{schedule: "@daily"}`)
	object.Spec.ScaleTargetRef.APIVersion, object.Spec.ScaleTargetRef.Kind = "autoscaling/v2", "HorizontalPodAutoscaler"
	if problem := Check(FromCronHPA(object, ""), 0); problem == nil || !strings.Contains(problem.Error(), "spec.crons[0]: Forbidden") {
		t.Errorf("got %v", problem)
	}
}
