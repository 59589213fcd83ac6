package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/sandbox"
)

// process is one tideway hub or agent.
type process struct {
	*exec.Cmd
	metrics, health string
}

func freeAddress() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	defer listener.Close()
	return listener.Addr().String()
}

// launch starts a hub.
func (b *bench) launch(flags ...string) *process {
	return b.start(append([]string{"hub", "--kubeconfig", b.folder.Kubeconfig(sandbox.Hub)}, flags...)...)
}

// start returns once the process says that its caches are synced.
func (b *bench) start(args ...string) *process {
	log, err := os.Create(filepath.Join(b.folder.Logs(), fmt.Sprintf("tideway-%d.log", len(b.processes))))
	check(err)
	defer log.Close()
	p := &process{metrics: freeAddress(), health: freeAddress()}
	p.Cmd = exec.Command(b.program, append(args, "--metrics-bind-address", p.metrics, "--health-probe-bind-address", p.health)...)
	p.Stderr = log
	check(p.Start())
	b.processes = append(b.processes, p)
	until(b.ctx, "tideway "+args[0], 10*time.Millisecond, func() bool { return fetch(p.health+"/readyz") != nil })
	return p
}

func (p *process) stop(signal syscall.Signal) {
	if p.ProcessState == nil && p.Process.Signal(signal) == nil {
		_ = p.Wait() // it reports the signal
	}
}

// fetch returns nil unless the answer is 200.
func fetch(address string) []byte {
	response, err := http.Get("http://" + address)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); err == nil && response.StatusCode == http.StatusOK {
		return body
	}
	return nil
}

// sum adds the series of a metric that have a label, written as in state="applied".
func (p *process) sum(name, label string) (total float64) {
	for _, sample := range samples(fetch(p.metrics+"/metrics"), name) {
		if strings.Contains(sample.Metric.String(), label) {
			total += float64(sample.Value)
		}
	}
	return total
}

// peakMiB is the most resident memory that the process has had.
func (p *process) peakMiB() float64 {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
	check(err)
	var kib float64
	_, line, _ := strings.Cut(string(text), "VmHWM:")
	_, err = fmt.Sscan(line, &kib)
	check(err)
	return kib / 1024
}

// cpuOf is how much a process has used so far.
func cpuOf(pid int) time.Duration {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	check(err)
	var user, system time.Duration
	fields := strings.Fields(string(text[strings.LastIndex(string(text), ")"):]))
	_, err = fmt.Sscan(fields[12]+" "+fields[13], &user, &system)
	check(err)
	return (user + system) * 10 * time.Millisecond
}
