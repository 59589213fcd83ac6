package autoscale

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"pgregory.net/rapid"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/model/build/property"
)

// stored is all that outlasts an evaluation, so every step is also a restart.
type stored struct {
	spec        Spec
	count       int32
	annotations map[string]string
}

func (s *stored) step(proposed int32, now time.Time) Recommendation {
	record, recordErr := replicas.ReadRecord(s.annotations)
	history, historyErr := ReadHistory(s.annotations)
	if err := errors.Join(recordErr, historyErr); err != nil {
		panic(err)
	}
	r := Recommend(Input{
		Settings: Defaults(), Spec: s.spec, Count: s.count, Proposed: proposed, Now: now,
		History: history.For("web", s.count), Steps: record.Steps,
	})
	owner := &replicas.Owner{Wants: &r.Count, Memory: Memory(s.spec)}
	owner.Min, owner.Max = Bounds(s.spec)
	d := replicas.Decide(replicas.Input{Live: replicas.Values{replicas.Count: s.count}, Record: record, Owner: owner, Now: now})
	s.count, s.annotations = r.Count, map[string]string{HistoryAnnotation: r.History.String(), replicas.Annotation: d.Record.String()}
	return r
}

func TestRecommend(t *testing.T) {
	const twoLimits = "policies: [{type: Pods, value: 4, periodSeconds: 60}, {type: Percent, value: 10, periodSeconds: 60}]"
	for name, c := range map[string]struct {
		spec  string
		count int32
		// steps are "second:proposal>count", and limit is the last one's.
		steps, limit string
	}{
		"without a behaviour it at most doubles": {count: 1, steps: "0:50>4 1:50>8 2:50>16", limit: upLimit},
		"and falls after five minutes":           {count: 10, steps: "0:2>10 100:6>10 299:2>10 300:2>6 598:2>6 599:2>2"},
		"the maximum":                            {count: 80, steps: "0:500>100", limit: tooMany},
		"the minimum":                            {spec: "minReplicas: 3", count: 5, steps: "0:0>5 300:0>3", limit: tooFew},
		"by default four pods or double in 15 s": {spec: "behavior: {}", count: 2, steps: "0:50>6 14:50>6 15:50>12 30:50>24", limit: upLimit},
		"one direction leaves the other default": {spec: "behavior: {scaleUp: {selectPolicy: Min}}", count: 2, steps: "0:50>4 15:1>4 314:1>4 315:1>1"},
		"an up window takes its lowest":          {spec: "behavior: {scaleUp: {stabilizationWindowSeconds: 60}}", count: 4, steps: "0:6>4 30:8>4 60:8>6 90:8>8"},
		"Max allows most":                        {spec: "behavior: {scaleDown: {stabilizationWindowSeconds: 0, " + twoLimits + "}}", count: 80, steps: "0:1>72 59:1>72 60:1>64", limit: downLimit},
		"Min allows least":                       {spec: "behavior: {scaleDown: {stabilizationWindowSeconds: 0, selectPolicy: Min, " + twoLimits + "}}", count: 80, steps: "0:1>76", limit: downLimit},
		"Disabled allows nothing":                {spec: "behavior: {scaleDown: {stabilizationWindowSeconds: 0, selectPolicy: Disabled}}", count: 9, steps: "0:1>9", limit: downLimit},
		"a fall earns room to rise":              {spec: "behavior: {scaleDown: {stabilizationWindowSeconds: 0}, scaleUp: {" + twoLimits + "}}", count: 10, steps: "0:2>2 1:50>14", limit: upLimit},
		"a percentage is rounded outwards":       {spec: "behavior: {scaleUp: {policies: [{type: Percent, value: 10, periodSeconds: 1}]}}", count: 10, steps: "0:50>11 1:50>13", limit: upLimit},
	} {
		t.Run(name, func(t *testing.T) {
			s, limit := stored{spec: spec(c.spec), count: c.count}, ""
			for step := range strings.FieldsSeq(c.steps) {
				var second, proposed, want int32
				if _, err := fmt.Sscanf(step, "%d:%d>%d", &second, &proposed, &want); err != nil {
					t.Fatal(err)
				}
				if limit = s.step(proposed, noon.Add(seconds(second))).Limit; s.count != want {
					t.Fatalf("at %s the count is %d", step, s.count)
				}
			}
			if limit != c.limit {
				t.Errorf("the limit is %q, want %q", limit, c.limit)
			}
		})
	}
}

func TestStoredHistoryEqualsOneThatForgetsNothing(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		up, down := rapid.Int32Range(0, 90).Draw(t, "up"), rapid.Int32Range(0, 90).Draw(t, "down")
		s := stored{count: 10, spec: spec(fmt.Sprintf("behavior: {scaleUp: {stabilizationWindowSeconds: %d}, scaleDown: {stabilizationWindowSeconds: %d}}", up, down))}
		all, latest, now := []Entry{}, s.count, noon
		for range 40 {
			now = now.Add(seconds(rapid.Int32Range(1, 40).Draw(t, "pause")))
			proposed := rapid.Int32Range(0, 20).Draw(t, "proposal")
			all, latest = append(all, Entry{latest, now}), proposed
			within := func(window int32) []int32 {
				counts := []int32{proposed}
				for _, e := range all {
					if now.Sub(e.Until) < seconds(window) {
						counts = append(counts, e.Count)
					}
				}
				return counts
			}
			want := min(max(s.count, slices.Min(within(up))), slices.Max(within(down)))
			if got := s.step(proposed, now).Stabilized; got != want {
				t.Fatalf("stabilised to %d, want %d", got, want)
			}
		}
	})
}

func TestHistoryOfAnotherTargetIsDropped(t *testing.T) {
	for _, text := range []string{History{Target: "other", Latest: 90}.String(), ""} {
		stored, err := ReadHistory(map[string]string{HistoryAnnotation: text})
		if got := stored.For("web", 3); err != nil || got.Latest != 3 {
			t.Errorf("%q was read as %v: %v", text, got, err)
		}
	}
}

func TestStatus(t *testing.T) {
	object := &autoscalingv1alpha1.FederatedHPA{Spec: spec("")}
	held := Recommendation{Count: 5, Stabilized: 5, HeldUntil: noon}
	for _, c := range []struct {
		e    Evaluation
		want string
	}{
		{Evaluation{Problem: Unable("FailedGetScale", "gone")}, "-FailedGetScale -FailedGetScale"},
		{Evaluation{Problem: Inactive(Disabled, "zero")}, "+SucceededGetScale -ScalingDisabled"},
		{Evaluation{Count: 5, Proposal: &Proposal{Count: 2}, Recommendation: &held}, "+ScaleDownStabilized +AllMembersAnswered +ValidMetricFound -DesiredWithinRange"},
		{Evaluation{Count: 5, Proposal: &Proposal{Count: 9, Gaps: []string{"b"}}, Recommendation: &held}, "+ScaleUpStabilized -MissingMetrics +ValidMetricFound -DesiredWithinRange"},
		{Evaluation{Count: 200, Recommendation: Correction(object.Spec, 200)}, "+SucceededRescale -MissingMetrics +ValidMetricFound +TooManyReplicas"},
		{Evaluation{Count: 200, Recommendation: Correction(object.Spec, 200), WriteFailure: "quota"}, "-FailedUpdateScale -MissingMetrics +ValidMetricFound +TooManyReplicas"},
	} {
		c.e.Now = noon
		object.Status = Status(object, c.e)
		var got []string
		for _, condition := range object.Status.Conditions {
			got = append(got, map[bool]string{true: "+", false: "-"}[condition.Status == "True"]+condition.Reason)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("got %v, want %s", got, c.want)
		}
		if c.e.Now = noon.Add(time.Minute); !equality.Semantic.DeepEqual(Status(object, c.e), object.Status) {
			t.Errorf("%s changed with the time alone", c.want)
		}
	}
}
