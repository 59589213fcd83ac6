package tunnel

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// settlesTo fails if, after ten minutes, agents ask for a tunnel more often in an hour than this.
func (f *fleet) settlesTo(perHour int64) {
	f.Helper()
	pass(10 * time.Minute)
	f.asked.Store(0)
	if pass(time.Hour); f.asked.Load() > perHour {
		f.Errorf("%d requests for a tunnel in an hour, want at most %d", f.asked.Load(), perHour)
	}
}

func (f *fleet) leases() int {
	list, err := f.typed.CoordinationV1().Leases("tideway-system").List(f.Context(), metav1.ListOptions{})
	f.check(err)
	return len(list.Items)
}

func TestEveryProcessBehindOneAddressGetsATunnel(t *testing.T) {
	inFleet(t, echo, func(f *fleet) {
		first, stopFirst := f.startProcess()
		second, _ := f.startProcess()
		f.route(first, second)
		f.startAgent()
		f.expect(f.ask(first), "200 ")
		f.expect(f.ask(second), "200 ")
		f.settlesTo(0)

		third, _ := f.startProcess()
		f.route(first, second, third)
		if pass(5 * time.Second); third.Own("edge") == nil {
			t.Error("a new process has no tunnel after 5 s")
		}
		f.route(second, third)
		stopFirst()
		if pass(time.Second); f.leases() != 2 || first.Own("edge") != nil {
			t.Errorf("a process has stopped, and there are %d Leases, or it has its tunnel", f.leases())
		}
		f.settlesTo(0)
	})
}

func TestAProcessThatTheAddressDoesNotLeadTo(t *testing.T) {
	inFleet(t, echo, func(f *fleet) {
		first, agent := f.connect()
		late, _ := f.startProcess()
		f.settlesTo(60)
		f.expect(f.ask(first), "200 ")
		if lines := strings.Count(agent.log(), "\n"); lines != 1 {
			t.Errorf("the agent has logged:\n%s", agent.log())
		}
		// Its first request has the agent hurry.
		f.route(late)
		f.expect(f.ask(late), "200 ")
	})
}

func TestTheLeaseOfADeadProcessIsDeleted(t *testing.T) {
	inFleet(t, echo, func(f *fleet) {
		leases := f.typed.CoordinationV1().Leases("tideway-system")
		for name, labels := range map[string]map[string]string{"dead": {processLabel: "true"}, "tideway-hub": nil} {
			_, err := leases.Create(f.Context(), &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}, metav1.CreateOptions{})
			f.check(err)
		}
		h, _ := f.connect()
		if pass(leaseDuration - 2*time.Second); f.leases() != 3 {
			t.Errorf("there are %d Leases before any has expired", f.leases())
		}
		pass(2 * renewEvery)
		if live, _ := h.roster.live(); f.leases() != 2 || len(live) != 1 {
			t.Errorf("there are %d Leases, and the processes %v", f.leases(), live)
		}
		f.settlesTo(0)

		// One that was taken for dead comes back.
		f.check(leases.Delete(f.Context(), h.roster.self, metav1.DeleteOptions{}))
		if pass(renewEvery); f.leases() != 2 {
			t.Error("the process has no Lease")
		}
	})
}

func TestAHubWithoutTunnelsIsAskedRarely(t *testing.T) {
	for code, want := range map[int]string{http.StatusNotFound: "--aggregated-apis", http.StatusForbidden: "refuses"} {
		inFleet(t, echo, func(f *fleet) {
			f.unrouted = code
			agent := f.startAgent()
			f.settlesTo(120)
			if log := agent.log(); strings.Count(log, "\n") != 1 || !strings.Contains(log, want) {
				t.Errorf("the agent has logged:\n%s", log)
			}
			h, _ := f.startProcess()
			f.route(h)
			pass(45 * time.Second)
			f.expect(f.ask(h), "200 ")
		})
	}
}

func TestAProcessThatStartsAfterAnOutageServesItsFirstRequest(t *testing.T) {
	for _, outage := range []time.Duration{0, 5 * time.Second, time.Hour} {
		t.Run(fmt.Sprint(outage), func(t *testing.T) {
			inFleet(t, echo, func(f *fleet) {
				h, stop := f.startProcess()
				f.route(h)
				f.startAgent()
				for range 10 {
					f.expect(f.ask(h), "200 ")
					f.route()
					stop()
					pass(outage)
					h, stop = f.startProcess()
					f.route(h)
				}
			})
		})
	}
}

func TestANewAgentReplacesADeadTunnel(t *testing.T) {
	inFleet(t, echo, func(f *fleet) {
		h, dead := f.connect()
		old, _ := h.tunnelOf("edge")
		dead.cut.Store(true)
		f.startAgent()
		pass(time.Second)
		f.expect(f.ask(h), "200 ")
		if !old.session.IsClosed() {
			t.Error("the Cluster has two tunnels")
		}
	})
}

func TestATunnelComesBackAfterAnOutageOfTheNetwork(t *testing.T) {
	inFleet(t, echo, func(f *fleet) {
		h, agent := f.connect()
		agent.cut.Store(true)
		if pass(hubPingsEvery + pingTimeout); h.Own("edge") != nil {
			t.Error("the hub keeps a dead tunnel")
		}
		agent.cut.Store(false)
		pass(openTimeout)
		f.expect(f.ask(h), "200 ")
	})
}

func TestTwoAgentsDisplaceEachOtherRarely(t *testing.T) {
	inFleet(t, echo, func(f *fleet) {
		f.connect()
		f.startAgent()
		f.settlesTo(600)
	})
}

func TestAnIdleTunnelCarriesOnlyPings(t *testing.T) {
	inFleet(t, echo, func(f *fleet) {
		f.connect()
		f.carried.Store(0)
		if pass(10 * time.Minute); f.carried.Load() > 1000 {
			t.Errorf("it has carried %d bytes in ten minutes", f.carried.Load())
		}
	})
}
