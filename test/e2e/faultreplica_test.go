//go:build soak

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// replica is a tideway hub that is started again whenever it ends, as a kubelet would.
type replica struct {
	// name is also its token.
	name, metrics, health string
	running               atomic.Pointer[os.Process]
	// It does not start again while grounded is set.
	grounded atomic.Bool
}

func (s scope) keepRunning(name, server string) *replica {
	kubeconfig := filepath.Join(s.TempDir(), "proxy.kubeconfig")
	if err := os.WriteFile(kubeconfig, fmt.Appendf(nil, `{apiVersion: v1, kind: Config, current-context: p, contexts: [{name: p, context: {cluster: p, user: p}}],
  users: [{name: p, user: {token: %s}}], clusters: [{name: p, cluster: {server: %q, insecure-skip-tls-verify: true}}]}`, name, server), 0o600); err != nil {
		s.Fatal(err)
	}
	log, err := os.Create(filepath.Join(s.dir, "logs", name+".log"))
	if err != nil {
		s.Fatal(err)
	}
	p, done := &replica{name: name, metrics: freeAddress(), health: freeAddress()}, make(chan struct{})
	go func() {
		defer close(done)
		defer log.Close()
		for pace := time.Tick(time.Second); s.Context().Err() == nil; <-pace {
			if p.grounded.Load() {
				continue
			}
			cmd := exec.CommandContext(s.Context(), filepath.Join(binDir, "tideway"), "hub", "--kubeconfig", kubeconfig, "-v", "1",
				"--metrics-bind-address", p.metrics, "--health-probe-bind-address", p.health)
			if cmd.Stderr = log; cmd.Start() == nil {
				p.running.Store(cmd.Process)
				_ = cmd.Wait() // ending is what the faults are meant to cause
			}
		}
	}()
	s.Cleanup(func() {
		<-done
		if text, _ := os.ReadFile(log.Name()); strings.Contains(string(text), "panic") {
			s.Errorf("%s has crashed:\n%s", name, text)
		} else if s.Failed() {
			s.Logf("The end of the log of %s:\n%s", name, tailOf(string(text), ""))
		}
	})
	return p
}

func (p *replica) gauge(name string) float64 {
	samples, _ := scrape("http://" + p.metrics + "/metrics") // one that is down has none
	value, _ := strconv.ParseFloat(valueOf(samples, name), 64)
	return value
}

func (p *replica) leads() bool { return p.gauge("leader_election_master_status") == 1 }

func (p *replica) ready() bool {
	response, err := http.Get("http://" + p.health + "/readyz")
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

// level is what a process holds on to.
type level struct{ goroutines, heapBytes int }

func (p *replica) level() level {
	return level{goroutines: int(p.gauge("go_goroutines")), heapBytes: int(p.gauge("go_gc_heap_live_bytes"))}
}

func (s scope) returnsTo(before level, p *replica) {
	s.Helper()
	s.until(fmt.Sprintf("the process %s, whose role began at %+v", p.name, before), "", func() (string, error) {
		if now := p.level(); now.goroutines == 0 || now.goroutines > before.goroutines+20 || now.heapBytes > before.heapBytes+8<<20 {
			return fmt.Sprintf("at %+v", now), nil
		}
		return "", nil
	})
	s.Logf("%s is at %+v, from %+v", p.name, p.level(), before)
}
