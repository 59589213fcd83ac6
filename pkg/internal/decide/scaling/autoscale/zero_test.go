package autoscale

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tideway-io/tideway/pkg/internal/model/build/property"
)

// podless is a site that has only a value in thousandths, or is "down", "broken" or has it "notFound". A leading + makes it unplaced.
func podless(name, text string) Site {
	text, unplaced := strings.CutPrefix(text, "+")
	s := Site{Cluster: name, Unplaced: unplaced}
	var reading Reading
	if milli, err := strconv.Atoi(text); err == nil {
		reading.Value = float64(milli) / 1000
	} else if text == "down" {
		s.Problem = text
	} else {
		reading = Reading{Problem: text, NotFound: text == "notFound"}
	}
	s.Readings = []Reading{reading, reading}
	return s
}

// observeFromZero takes sites with pods as observe does, and then some without.
func observeFromZero(metrics, running, others string) Observation {
	o := Observation{Settings: Defaults(), Spec: spec("minReplicas: 0, metrics: [" + metrics + "]"), Now: noon}
	if running != "" {
		o = observe(o.Spec, running, false)
	}
	for i, text := range strings.Fields(others) {
		o.Sites = append(o.Sites, podless(string(rune('x'+i)), text))
	}
	return o
}

func TestProposeToAndFromZero(t *testing.T) {
	for name, c := range map[string]struct {
		metrics, running, others string
		copies                   int
		shared                   bool

		want         int32
		gap, failure string
	}{
		"no work stops it":                        {metrics: queueMean, running: "0 0 | 0", want: 0},
		"also by a value":                         {metrics: queueTotal, running: "0 0", want: 0},
		"also if its pods never start":            {metrics: queueTotal, running: "pending pending", want: 0},
		"any work keeps a replica":                {metrics: queueMean, running: "1 0", want: 1},
		"so does a pod that is busy":              {metrics: cpu50 + "," + queueMean, running: "0 0 0 none", want: 2},
		"a silent member keeps it":                {metrics: queueMean, running: "0 | down", want: 3, gap: "b: down"},
		"even for a shared metric":                {metrics: queueMean, running: "0 | down", shared: true, want: 3, gap: "b: down"},
		"a metric without data keeps it":          {metrics: queueMean, running: "broken", want: 1, gap: "no adapter", failure: "FailedGetExternalMetric"},
		"work in a cluster without a share":       {metrics: queueMean, running: "0", others: "+150", want: 3},
		"silence there keeps the last replica":    {metrics: queueMean, running: "0 0 0", others: "+down", want: 1, gap: "x: down"},
		"as does a queue without data":            {metrics: queueMean, running: "0 0 0", others: "+notFound", want: 1, gap: "x: load: notFound"},
		"but neither blocks another fall":         {metrics: queueMean, running: "100 0 0", others: "+down +broken", want: 2},
		"an object that is not there has no work": {metrics: objectMean, running: "0", others: "+notFound", want: 0},
		"one that cannot be read may have":        {metrics: objectMean, running: "0", others: "+broken", want: 1, gap: "broken"},

		"no work leaves it":               {metrics: queueMean, others: "0 +0", want: 0},
		"an average wakes enough pods":    {metrics: queueMean, others: "100 +160", want: 6},
		"a value is taken for one pod's":  {metrics: queueTotal, others: "250", want: 3},
		"there is no tolerance":           {metrics: queueTotal, others: "100", want: 1},
		"the least work wakes it":         {metrics: queueTotal, others: "1", want: 1},
		"a negative value is no work":     {metrics: queueTotal, others: "-5", want: 0},
		"a shared queue counts once":      {metrics: queueMean, others: "200 200", shared: true, want: 4},
		"copies share the work":           {metrics: queueMean, others: "200 200", copies: 2, want: 4},
		"a resource has no pods to read":  {metrics: cpu50 + "," + queueMean, others: "100", want: 2},
		"and is not missed":               {metrics: cpu50 + "," + queueMean, others: "0", want: 0},
		"one answer with work is enough":  {metrics: queueMean, others: "down broken +50", want: 1, gap: "x: down"},
		"missing data wakes nothing":      {metrics: queueMean, others: "0 +down", want: 0, gap: "y: down"},
		"and no data at all is a failure": {metrics: queueMean, others: "broken", want: 0, gap: "broken", failure: "FailedGetExternalMetric"},
	} {
		t.Run(name, func(t *testing.T) {
			o := observeFromZero(c.metrics, c.running, c.others)
			if o.Copies = c.copies; c.shared {
				o.Shared = []string{"load"}
			}
			got, failure := Propose(o), ""
			if got.Failure != nil {
				failure = got.Failure.Reason
			}
			gaps := strings.Join(got.Gaps, "; ")
			if got.Count != c.want || failure != c.failure || !strings.Contains(gaps, c.gap) || (gaps == "") != (c.gap == "") {
				t.Errorf("got %d, failure %q, gaps %q; want %d, %q, %q", got.Count, failure, gaps, c.want, c.failure, c.gap)
			}
		})
	}
}

func TestZeroIsProposedOnlyIfEveryClusterSaysThatItHasNoWork(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		running := rapid.SliceOfN(rapid.SampledFrom([]string{"0", "0", "1", "down", "broken"}), 1, 3).Draw(t, "running")
		others := rapid.SliceOfN(rapid.SampledFrom([]string{"+0", "+0", "+1", "+down", "+broken"}), 0, 3).Draw(t, "others")
		metric := rapid.SampledFrom([]string{objectMean, queueTotal, queueMean}).Draw(t, "metric")
		idle := !slices.ContainsFunc(slices.Concat(running, others), func(text string) bool { return !strings.HasSuffix(text, "0") })
		if got := Propose(observeFromZero(metric, strings.Join(running, "|"), strings.Join(others, " "))); (got.Count == 0) != idle {
			t.Fatalf("proposed %+v", got)
		}
	})
}

func TestRecommendToAndFromZero(t *testing.T) {
	for name, c := range map[string]struct {
		behavior string
		count    int32
		// steps are "second:proposal>count".
		steps string
	}{
		"it stops after the window":          {count: 3, steps: "0:0>3 299:0>3 300:0>0"},
		"missing data starts that again":     {count: 3, steps: "0:0>3 200:3>3 215:0>3 514:0>3 515:0>0"},
		"it wakes with up to four":           {steps: "0:0>0 15:50>4 30:50>8"},
		"a percentage allows the first":      {behavior: "behavior: {scaleUp: {policies: [{type: Percent, value: 100, periodSeconds: 15}]}}", steps: "0:9>1 15:9>2"},
		"so does the least of two policies":  {behavior: "behavior: {scaleUp: {selectPolicy: Min}}", steps: "0:9>1"},
		"an up window holds all but it":      {behavior: "behavior: {scaleUp: {stabilizationWindowSeconds: 60}}", steps: "0:3>1 59:3>1 60:3>3"},
		"Disabled wakes nothing":             {behavior: "behavior: {scaleUp: {selectPolicy: Disabled}}", steps: "0:9>0"},
		"a percentage down reaches the last": {behavior: "behavior: {scaleDown: {stabilizationWindowSeconds: 0, policies: [{type: Percent, value: 50, periodSeconds: 15}]}}", count: 2, steps: "0:0>1 15:0>0"},
	} {
		s := stored{spec: spec("minReplicas: 0, " + c.behavior), count: c.count}
		for step := range strings.FieldsSeq(c.steps) {
			var second, proposed, want int32
			if _, err := fmt.Sscanf(step, "%d:%d>%d", &second, &proposed, &want); err != nil {
				t.Fatal(err)
			}
			if s.step(proposed, noon.Add(seconds(second))); s.count != want {
				t.Errorf("%s: at %s the count is %d", name, step, s.count)
			}
		}
	}
}

func TestAWorkloadThatIsStartedByHandRunsForOneWindow(t *testing.T) {
	history := History{Target: "web", Earlier: []Entry{{Count: 4, Until: noon.Add(-time.Hour)}}}
	for _, c := range []struct{ second, want int32 }{{0, 2}, {15, 2}, {299, 2}, {300, 0}} {
		r := Recommend(Input{Settings: Defaults(), Spec: spec("minReplicas: 0"), Count: 2, History: history.AfterEdit(2, noon), Now: noon.Add(seconds(c.second))})
		if history = r.History; r.Count != c.want {
			t.Errorf("after %d s the count is %d, want %d", c.second, r.Count, c.want)
		}
	}
}

func TestAMinimumOfZeroNeedsAMetricWithoutPods(t *testing.T) {
	for fields, want := range map[string]string{
		"minReplicas: 0": NeedsWakingMetric,
		"minReplicas: 0, metrics: [" + cpu50 + "," + perPod50 + "]":   NeedsWakingMetric,
		"minReplicas: 0, metrics: [" + cpu50 + "," + objectMean + "]": "<nil>",
		"minReplicas: 0, metrics: [" + queueTotal + "]":               "<nil>",
		"minReplicas: -1, metrics: [" + queueTotal + "]":              "must be 0 or more",
	} {
		if got := fmt.Sprint(Validate(spec(fields)).ToAggregate()); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %q", fields, got, want)
		}
	}
}
