package simulator

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/remotecommand"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// console is the caller's end of an exec or an attach.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	interactive    bool
	tty            bool
}

func (c container) exec(w http.ResponseWriter, r *http.Request) {
	c.converse(w, r, func(_ context.Context, caller console) int {
		return (&shell{container: c, console: caller}).run(r.URL.Query()[corev1.ExecCommandParam])
	})
}

// attach shows the lines that the container logs from now on. With stdin, it repeats that and ends with it.
func (c container) attach(w http.ResponseWriter, r *http.Request) {
	c.converse(w, r, func(ctx context.Context, caller console) int {
		if caller.interactive {
			return (&shell{container: c, console: caller}).run([]string{"cat"})
		}
		c.follow(ctx, c.written(), func(line int) bool {
			_, err := io.WriteString(caller.stdout, c.line(line))
			return err == nil
		})
		return 0
	})
}

// converse speaks the kubelet's side of the remote command protocol, and reports the exit code that talk returns.
func (c container) converse(w http.ResponseWriter, r *http.Request, talk func(context.Context, console) int) {
	if !c.running {
		http.Error(w, fmt.Sprintf("container %q is not running", c.Name), http.StatusBadRequest)
		return
	}
	if _, err := httpstream.Handshake(r, w, []string{remotecommand.StreamProtocolV4Name}); err != nil {
		return // it has answered
	}
	asked := func(option string) bool { return r.URL.Query().Get(option) == "1" }
	caller := console{stdin: strings.NewReader(""), stdout: io.Discard, stderr: io.Discard, interactive: asked(corev1.ExecStdinParam), tty: asked(corev1.ExecTTYParam)}
	expected := 1 // for the exit code
	for _, wanted := range []bool{caller.interactive, asked(corev1.ExecStdoutParam), asked(corev1.ExecStderrParam) && !caller.tty, caller.tty} {
		if wanted {
			expected++
		}
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
	defer cancel()
	opened := make(chan httpstream.Stream, expected)
	conn := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, replied <-chan struct{}) error {
		go func() {
			<-replied
			select {
			case opened <- stream:
			case <-ctx.Done():
			}
		}()
		return nil
	})
	if conn == nil {
		return // likewise
	}
	defer conn.Close()
	go func() {
		<-conn.CloseChan()
		cancel()
	}()

	outcome := io.Discard
	for range expected {
		select {
		case stream := <-opened:
			defer stream.Close()
			switch stream.Headers().Get(corev1.StreamType) {
			case corev1.StreamTypeStdin:
				caller.stdin = stream
			case corev1.StreamTypeStdout:
				caller.stdout = stream
			case corev1.StreamTypeStderr:
				caller.stderr = stream
			case corev1.StreamTypeError:
				outcome = stream
			default:
				go func() { _, _ = io.Copy(io.Discard, stream) }() // a terminal's size changes nothing here
			}
		case <-time.After(remotecommand.DefaultStreamCreationTimeout):
			return
		}
	}
	if caller.tty {
		caller.stderr = caller.stdout
	}
	_ = json.NewEncoder(outcome).Encode(exitStatus(talk(ctx, caller))) // nobody is left to tell of a failure
}

func exitStatus(code int) metav1.Status {
	if code == 0 {
		return metav1.Status{Status: metav1.StatusSuccess}
	}
	return metav1.Status{
		Status: metav1.StatusFailure, Reason: remotecommand.NonZeroExitCodeReason, Message: fmt.Sprint("command terminated with exit code ", code),
		Details: &metav1.StatusDetails{Causes: []metav1.StatusCause{{Type: remotecommand.ExitCodeCauseType, Message: strconv.Itoa(code)}}},
	}
}
