package simulator

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/portforward"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/tools/remotecommand"
	clientspdy "k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"

	"github.com/tideway-io/tideway/pkg/pki"
)

const (
	kubeletURL = "https://192.0.2.1:" + kubeletPort
	// longer is more than any deadline of the egress socket.
	longer = 3 * time.Minute
)

// apiServerSide calls a member's kubelets as its API server does, over pipes.
type apiServerSide struct {
	*testing.T
	client    *fake.Clientset
	transport *http.Transport
}

// withKubelet runs a test on a fake clock, against a member that runs the pod shop/web.
func withKubelet(t *testing.T, test func(apiServerSide)) {
	synctest.Test(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(time.Hour) }) // a closed SPDY connection keeps a goroutine for ten minutes
		running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}}
		client := fake.NewClientset(node("east", 1), &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app"}}},
			Status:     corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{{Name: "app", State: running}}},
		})
		authority, err := pki.NewAuthority(pki.Subject{Name: "kubelet"}, time.Now().Add(time.Hour))
		check(t, err)
		certificate, err := authority.TLS()
		check(t, err)
		socket := &portless{incoming: make(chan net.Conn), done: t.Context().Done()}
		go ServeEgress(t.Context(), socket, client, &Metrics{certificate: certificate})

		dial := func(_ context.Context, _, address string) (net.Conn, error) {
			ours, theirs := net.Pipe()
			context.AfterFunc(t.Context(), func() { _ = ours.Close() })
			socket.incoming <- theirs
			fmt.Fprintf(ours, "CONNECT %s HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n", address)
			_, err := io.ReadFull(ours, make([]byte, len(established)))
			return ours, err
		}
		test(apiServerSide{t, client, &http.Transport{DialContext: dial, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}})
	})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (a apiServerSide) upgrader(path string) (*spdy.SpdyRoundTripper, *url.URL) {
	upgrader, err := spdy.NewRoundTripperWithConfig(spdy.RoundTripperConfig{UpgradeTransport: a.transport})
	check(a.T, err)
	address, err := url.Parse(kubeletURL + path)
	check(a.T, err)
	return upgrader, address
}

func (a apiServerSide) stream(path string, options remotecommand.StreamOptions) error {
	upgrader, address := a.upgrader(path)
	executor, err := remotecommand.NewSPDYExecutorForTransports(upgrader, clientspdy.NewUpgraderForStreaming(upgrader), http.MethodPost, address)
	if err != nil {
		return err
	}
	return executor.StreamWithContext(a.Context(), options)
}

func (a apiServerSide) forwardTo(pod string) (httpstream.Connection, error) {
	upgrader, address := a.upgrader("/portForward/shop/" + pod)
	dialer := clientspdy.NewDialerForStreaming(clientspdy.NewUpgraderForStreaming(upgrader), &http.Client{Transport: upgrader}, http.MethodPost, address)
	conn, _, err := dialer.Dial(portforward.PortForwardV1Name)
	return conn, err
}

// send makes one forwarded connection, and returns what comes on its two streams.
func (a apiServerSide) send(conn httpstream.Connection, id, text string) (answer, failure string) {
	open := func(kind string) httpstream.Stream {
		headers := http.Header{}
		headers.Set(corev1.StreamType, kind)
		headers.Set(corev1.PortHeader, "8080")
		headers.Set(corev1.PortForwardRequestIDHeader, id)
		stream, err := conn.CreateStream(headers)
		check(a.T, err)
		return stream
	}
	failures, data := open(corev1.StreamTypeError), open(corev1.StreamTypeData)
	failed := make(chan []byte)
	go func() {
		message, _ := io.ReadAll(failures)
		failed <- message
	}()
	_, err := io.WriteString(data, text)
	check(a.T, err)
	answered, err := io.ReadAll(data)
	check(a.T, err)
	return string(answered), string(<-failed)
}

func (a apiServerSide) deletePod() {
	check(a.T, a.client.CoreV1().Pods("shop").Delete(a.Context(), "web", metav1.DeleteOptions{}))
}

func TestAForwardedPortLeadsToThePodsApplication(t *testing.T) {
	withKubelet(t, func(a apiServerSide) {
		const get = "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"
		conn, err := a.forwardTo("web")
		check(a.T, err)
		if answer, failure := a.send(conn, "0", "not HTTP\r\n"); answer != "" || failure != "" {
			a.Errorf("what is not HTTP got %q, and the failure %q", answer, failure)
		}
		time.Sleep(longer)
		if answer, failure := a.send(conn, "1", get); !strings.HasSuffix(answer, "simulated pod shop/web\n") || failure != "" {
			a.Errorf("a GET got %q, and the failure %q", answer, failure)
		}
		a.deletePod()
		if answer, failure := a.send(conn, "2", get); answer != "" || !strings.Contains(failure, `"web" not found`) {
			a.Errorf("a GET of a deleted pod got %q, and the failure %q", answer, failure)
		}
		if _, err := a.forwardTo("web"); err == nil || !strings.Contains(err.Error(), `"web" not found`) {
			a.Errorf("forwarding to a deleted pod: %v", err)
		}
	})
}

func TestStreamsOutlastTheSocketsDeadline(t *testing.T) {
	lastLine := fmt.Sprintf("web has been up for %s\n", longer)
	endLater := func(a apiServerSide) { time.AfterFunc(longer+logPeriod/2, a.deletePod) }
	for name, read := range map[string]func(a apiServerSide, out io.Writer) error{
		"logs": func(a apiServerSide, out io.Writer) error {
			endLater(a)
			request, err := http.NewRequestWithContext(a.Context(), http.MethodGet, kubeletURL+"/containerLogs/shop/web/app?follow=true", nil)
			check(a.T, err)
			response, err := a.transport.RoundTrip(request)
			check(a.T, err)
			defer response.Body.Close()
			_, err = io.Copy(out, response.Body)
			return err
		},
		"attach": func(a apiServerSide, out io.Writer) error {
			endLater(a)
			return a.stream("/attach/shop/web/app?output=1", remotecommand.StreamOptions{Stdout: out})
		},
		"exec": func(a apiServerSide, out io.Writer) error {
			stdin, keyboard := io.Pipe()
			time.AfterFunc(longer, func() {
				_, err := io.WriteString(keyboard, lastLine)
				_ = keyboard.CloseWithError(err)
			})
			return a.stream("/exec/shop/web/app?command=cat&input=1&output=1", remotecommand.StreamOptions{Stdin: stdin, Stdout: out})
		},
	} {
		t.Run(name, func(t *testing.T) {
			withKubelet(t, func(a apiServerSide) {
				var out bytes.Buffer
				if err := read(a, &out); err != nil || !strings.HasSuffix(out.String(), lastLine) {
					a.Errorf("it ended with %v, after:\n%s", err, &out)
				}
			})
		})
	}
}
