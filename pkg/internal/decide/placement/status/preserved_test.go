package status

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	policyv1alpha1 "github.com/tideway-io/tideway/apis/policy/v1alpha1"
	workv1alpha2 "github.com/tideway-io/tideway/apis/work/v1alpha2"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/bindings"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/failover"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func (s *scene) preserve(paths ...string) {
	var rules []string
	for i, path := range paths {
		rules = append(rules, fmt.Sprintf("{aliasLabelName: state%d, jsonPath: %q}", i, path))
	}
	s.Binding.Spec.Failover = new(build.YAML[policyv1alpha1.FailoverBehavior](
		"{cluster: {purgeMode: Directly, statePreservation: {rules: [" + strings.Join(rules, ",") + "]}}}"))
}

func (s *scene) evict(cluster string) (failover.Task, error) {
	status := bindings.StoredStatuses(s.Binding)[cluster]
	return failover.Evict(s.Binding, workv1alpha2.TargetCluster{Name: cluster}, status, &corev1.Taint{Key: "down"}, noon)
}

func longJob(id string, bytes int) string {
	return fmt.Sprintf(`{"job":{"id":%q,"plan":%q}}`, id, strings.Repeat("x", bytes))
}

func TestStateInALongFieldFitsAndIsTheLastReported(t *testing.T) {
	for _, c := range []struct {
		clusters, bytes int
		path            string
	}{{1000, 2000, "{.job.id}"}, {200, 8000, "{..id}"}, {mostItems, 16000, "{.job.id}"}} {
		s, last := newWideScene(c.clusters), wideName(c.clusters-1)
		s.preserve(c.path)
		for _, id := range []string{"j7", "j8"} {
			s.become("example.com/v1", "Stream", "{}", longJob(id, c.bytes))
			s.Memory = Memory{}
			s.flush(noon)
		}
		s.checkFits(t)
		s.silence(last)
		s.flush(noon)
		s.checkAtRest(t)
		task, err := s.evict(last)
		if err != nil || task.PreservedLabelState["state0"] != "j8" || len(task.ClustersBeforeFailover) > mostItems {
			t.Errorf("%+v: it preserves %v and names %d clusters, with the error %v", c, task.PreservedLabelState, len(task.ClustersBeforeFailover), err)
		}
	}
}

func TestStateThatIsNotKeptStopsTheEviction(t *testing.T) {
	var many []string
	for i := range 40 {
		many = append(many, fmt.Sprintf("v%d-{.job.id}", i))
	}
	for name, c := range map[string]struct {
		before, after []string
		want          string
	}{
		"the rule finds nothing":              {[]string{"{.job.other}"}, []string{"{.job.other}"}, "finds no label value"},
		"the rule changes while it is silent": {[]string{"{.job.id}"}, []string{"{..id}"}, "has no value in the binding"},
		"the values do not fit":               {many, many, "has no value in the binding"},
	} {
		s, last := newWideScene(500), wideName(499)
		s.become("example.com/v1", "Stream", "{}", longJob(strings.Repeat("7", 50), 3000))
		s.preserve(c.before...)
		s.flush(noon)
		s.checkFits(t)
		s.silence(last)
		s.preserve(c.after...)
		s.flush(noon)
		s.checkAtRest(t)
		if task, err := s.evict(last); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: it preserves %v, with the error %v", name, task.PreservedLabelState, err)
		}
	}
}
