package scenarios

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/explain/doctor"
	"github.com/tideway-io/tideway/pkg/internal/explain/overview"
)

// checkReport compares a command's output, with single spaces, with texts that it must have in this order.
func (s scope) checkReport(command, output string, wants []string) {
	s.Helper()
	output = regexp.MustCompile(` +`).ReplaceAllString(output, " ")
	if want := "*" + strings.Join(wants, "*") + "*"; !matches(output, want) {
		s.Errorf("tidectl %s prints\n%s\nwant %s", command, output, want)
	}
}

func (s scope) checkStatus(wants ...string) {
	s.Helper()
	s.settle()
	model, err := overview.Read(s.Context(), s.config(hub), overview.Scope{})
	s.must(err)
	var output strings.Builder
	s.must(model.Status().Print(&output, true))
	s.checkReport("status", output.String(), wants)
}

func (s scope) checkDoctor(wants ...string) {
	s.Helper()
	s.settle()
	report, err := doctor.Run(s.Context(), s.config(hub), overview.Scope{})
	s.must(err)
	var output strings.Builder
	s.must(report.Print(&output))
	s.checkReport("doctor", output.String(), wants)
}

func TestStatusAndDoctorNameAStoppedMember(t *testing.T) {
	s := newScope(t, withMembers(2))
	s.apply(hub, deployment(8), policy("web", deployments, evenly))
	s.rest()
	s.checkStatus("2 of 2 clusters Ready, 1 workload, 8 of 8 replicas ready, nothing stuck.", "member1 Ready 3/3", "1 4/4\n")

	s.outage(member2)
	s.advance(time.Minute)
	s.checkStatus("1 of 2 clusters Ready", "Cluster member2", "with 4 replicas of 1 workload", "member2 NotReady ? ? ? ? 1 ?/4", "test/web unknown 4/8")
	s.checkDoctor("cluster member1", "ok health", "cluster member2", "FAILED health not Ready", "tidectl unjoin member2")
}

func TestStatusAndDoctorQuoteARefusalWithoutItsControlCharacters(t *testing.T) {
	s := newScope(t, withMembers(1))
	s.apply(hub, workload("StatefulSet", "db", 1), policy("db", statefulSets, inMember1))
	s.awaitRollout("statefulsets/db")
	s.refuse(member1, "statefulsets/db", "<b>no</b>\x1b[31m")
	s.scale(hub, "statefulsets/db", 2)
	s.advance(time.Minute)
	s.checkStatus("STUCK", "StatefulSet test/db", "<b>no</b> [31m")
	s.checkDoctor("FAILED StatefulSet test/db member1: ", "<b>no</b> [31m", "-> Mend")
}
