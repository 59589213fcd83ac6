package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// fleet is one sandbox.
type fleet struct {
	dir     string
	hub     *cluster
	members []*cluster
}

// cluster is one API server.
type cluster struct {
	name, path string
	dynamic    dynamic.Interface
	mapper     meta.RESTMapper
}

func (c *cluster) kubeconfig() string { return c.path }

func (c *cluster) connect() error {
	config, err := clientcmd.BuildConfigFromFlags("", c.path)
	if err != nil {
		return err
	}
	config.QPS = -1
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	if c.mapper, err = apiutil.NewDynamicRESTMapper(config, httpClient); err != nil {
		return err
	}
	c.dynamic, err = dynamic.NewForConfigAndClient(config, httpClient)
	return err
}

func newFleet(members int) *fleet {
	f := &fleet{hub: &cluster{name: "hub"}}
	for i := range members {
		f.members = append(f.members, &cluster{name: fmt.Sprint("member", i+1)})
	}
	return f
}

// ownFleet starts a sandbox for one test, which must have called ownLane.
func ownFleet(t *testing.T, members int) *fleet {
	t.Helper()
	f := newFleet(members)
	f.dir = filepath.Join(fleetsDir, t.Name())
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(f.logTail(""))
		}
		must(t)(f.sandbox("down"))
	})
	if err := f.up(); err != nil {
		t.Fatal(err)
	}
	return f
}

var findKubectl sync.Once

func (f *fleet) up() error {
	if _, err := f.sandbox("up", "--members", strconv.Itoa(len(f.members))); err != nil {
		return err
	}
	status, err := f.status()
	if err != nil {
		return err
	}
	findKubectl.Do(func() {
		if path, err := exec.LookPath(filepath.Join(status.KubeBin, "kubectl")); err == nil {
			kubectlPath = path
		}
	})
	for _, c := range append([]*cluster{f.hub}, f.members...) {
		c.path = filepath.Join(f.dir, c.name+".kubeconfig")
		if err := c.connect(); err != nil {
			return err
		}
	}
	return nil
}

func (f *fleet) sandbox(args ...string) (string, error) {
	return tidectl(append([]string{"sandbox", "--dir", f.dir}, args...)...)
}

type status struct {
	PID     int
	KubeBin string
	Parts   []struct {
		Name, State, Address string
		PIDs                 []int
	}
}

func (f *fleet) status() (s status, err error) {
	text, err := f.sandbox("status", "--json")
	if err == nil {
		err = json.Unmarshal([]byte(text), &s)
	}
	return s, err
}

// logTail returns the last lines of tideway's log that have some text.
func (f *fleet) logTail(about string) string {
	log, _ := os.ReadFile(filepath.Join(f.dir, "logs", "tideway.log")) // a bare sandbox has none
	return "The end of tideway's log:\n" + tailOf(string(log), about)
}

// tailOf is short, so that one test's logs do not bury another's failure.
func tailOf(log, about string) string {
	const most = 10
	var lines []string
	for line := range strings.Lines(log) {
		if strings.Contains(line, about) && !strings.Contains(line, `"Starting `) {
			lines = append(lines, fmt.Sprintf("%.300s", strings.TrimSpace(line)))
		}
	}
	return strings.Join(lines[max(0, len(lines)-most):], "\n")
}

// outage stops a part of the sandbox until the function that it returns is called, or the test ends.
func (f *fleet) outage(t *testing.T, part string) (end func()) {
	t.Helper()
	must(t)(f.sandbox("stop", part))
	end = func() { must(t)(f.sandbox("start", part)) }
	t.Cleanup(end)
	return end
}

// suspend makes an API server take requests and not answer them, until it is resumed or killed, or the test ends.
func (f *fleet) suspend(t *testing.T, c *cluster) (resume func()) {
	t.Helper()
	signal := func(signal syscall.Signal) error {
		status, err := f.status()
		for _, part := range status.Parts {
			if part.Name == c.name && len(part.PIDs) > 0 {
				return syscall.Kill(part.PIDs[0], signal)
			}
		}
		return errors.Join(err, errors.New(c.name+" is not running"))
	}
	if err := signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	resume = func() { _ = signal(syscall.SIGCONT) }
	t.Cleanup(resume)
	return resume
}
