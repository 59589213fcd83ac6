package simulator

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/tideway-io/tideway/pkg/internal/sandbox/podfault"
)

const (
	// kubeletPort is where an API server calls a node that names no other.
	kubeletPort = "10250"
	// A container writes a line when it starts and one in every logPeriod. The last logLength are kept.
	logPeriod = 2 * time.Second
	logLength = 1000
)

// kubelet answers logs, exec, attach and port-forward for all the nodes of a member.
type kubelet struct {
	client kubernetes.Interface
	app    *application
}

// container is one that has started.
type container struct {
	kubelet
	corev1.Container
	pod     *corev1.Pod
	started time.Time
	running bool
	// exitCode is that of a container that has ended, and restarts is true if it waits to be started again.
	exitCode int32
	restarts bool
}

func (k kubelet) handler() http.Handler {
	mux := http.NewServeMux()
	for verb, answer := range map[string]func(container, http.ResponseWriter, *http.Request){
		"containerLogs": container.logs, "exec": container.exec, "attach": container.attach,
	} {
		mux.HandleFunc("/"+verb+"/{namespace}/{pod}/{container}", func(w http.ResponseWriter, r *http.Request) {
			c, err := k.find(r.Context(), r.PathValue("namespace"), r.PathValue("pod"), r.PathValue("container"))
			if err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			answer(c, w, r)
		})
	}
	mux.HandleFunc("/portForward/{namespace}/{pod}", k.forwardPorts)
	return mux
}

func (k kubelet) find(ctx context.Context, namespace, podName, name string) (container, error) {
	pod, err := k.client.CoreV1().Pods(namespace).Get(ctx, podName, metav1.GetOptions{})
	if err != nil {
		return container{}, err
	}
	c := container{kubelet: k, pod: pod}
	for _, spec := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if spec.Name == name {
			c.Container = spec
		}
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		switch state := status.State; {
		case status.Name != name:
		case state.Running != nil:
			c.started, c.running = state.Running.StartedAt.Time, true
			return c, nil
		case state.Terminated != nil:
			c.started, c.exitCode = state.Terminated.StartedAt.Time, state.Terminated.ExitCode
			return c, nil
		case status.LastTerminationState.Terminated != nil:
			last := status.LastTerminationState.Terminated
			c.started, c.exitCode, c.restarts = last.StartedAt.Time, last.ExitCode, true
			return c, nil
		}
	}
	return c, fmt.Errorf("container %q in pod %q is waiting to start", name, podName)
}

// written is how many lines the container has logged by now.
func (c container) written() int {
	if !c.running {
		return 1
	}
	return 1 + int(max(0, time.Since(c.started))/logPeriod)
}

func (c container) timeOf(line int) time.Time { return c.started.Add(time.Duration(line) * logPeriod) }

func (c container) line(number int) string {
	if c.exitCode != 0 {
		return fmt.Sprintf("simulated container %s exits with code %d, as %s asks\n", c.Name, c.exitCode, podfault.ExitCodeKey)
	}
	if number == 0 {
		return fmt.Sprintf("simulated container %s of pod %s/%s started from %s on %s\n", c.Name, c.pod.Namespace, c.pod.Name, c.Image, c.pod.Spec.NodeName)
	}
	return fmt.Sprintf("%s has been up for %s\n", c.pod.Name, time.Duration(number)*logPeriod)
}

// follow reports each line from a number on when it is due, until the container or ctx ends or write returns false.
func (c container) follow(ctx context.Context, next int, write func(line int) bool) {
	for ; c.running; next++ {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Until(c.timeOf(next))):
		}
		if now, err := c.find(ctx, c.pod.Namespace, c.pod.Name, c.Name); err != nil || !now.running || now.pod.UID != c.pod.UID || !write(next) {
			return
		}
	}
}

// logs takes the options that the API server has validated.
func (c container) logs(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("previous") == "true" && !c.restarts {
		http.Error(w, fmt.Sprintf("previous terminated container %q in pod %q not found", c.Name, c.pod.Name), http.StatusBadRequest)
		return
	}
	number := func(option string, otherwise int) int {
		if value, err := strconv.Atoi(r.FormValue(option)); err == nil {
			return value
		}
		return otherwise
	}
	since, _ := time.Parse(time.RFC3339, r.FormValue("sinceTime")) // none is the beginning of time
	if seconds := number("sinceSeconds", 0); seconds > 0 {
		since = time.Now().Add(-time.Duration(seconds) * time.Second)
	}
	room, flusher := number("limitBytes", 1<<30), http.NewResponseController(w)
	write := func(line int) bool {
		text := c.line(line)
		if c.timeOf(line).Before(since) {
			return true
		} else if r.FormValue("timestamps") == "true" {
			text = c.timeOf(line).UTC().Format(time.RFC3339Nano) + " " + text
		}
		count, err := io.WriteString(w, text[:min(room, len(text))])
		room -= count
		return err == nil && room > 0
	}
	w.Header().Set("Content-Type", "text/plain")
	end := c.written()
	for line := end - min(end, logLength, number("tailLines", end)); line < end; line++ {
		if !write(line) {
			return
		}
	}
	if r.FormValue("follow") == "true" && flusher.Flush() == nil {
		c.follow(r.Context(), end, func(line int) bool { return write(line) && flusher.Flush() == nil })
	}
}
