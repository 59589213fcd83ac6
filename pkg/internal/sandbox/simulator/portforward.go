package simulator

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/portforward"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// forwardPorts speaks the kubelet's side of the port-forward protocol. Every port leads to the pod's application, and
// nothing is dialled.
func (k kubelet) forwardPorts(w http.ResponseWriter, r *http.Request) {
	pod, err := k.runningPod(r.Context(), r.PathValue("namespace"), r.PathValue("pod"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if _, err := httpstream.Handshake(r, w, []string{portforward.PortForwardV1Name}); err != nil {
		return // it has answered
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
	defer cancel()
	pairs := streamPairs{halves: map[string]streamPair{}}
	accepted := make(chan streamPair)
	conn := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, replied <-chan struct{}) error {
		pair, complete, err := pairs.add(stream)
		if complete {
			go func() {
				<-replied
				select {
				case accepted <- pair:
				case <-ctx.Done():
				}
			}()
		}
		return err
	})
	if conn == nil {
		return // likewise
	}
	defer conn.Close()
	for {
		select {
		case <-conn.CloseChan():
			return
		case pair := <-accepted:
			go func() {
				k.forward(ctx, pod, pair)
				conn.RemoveStreams(pair.data, pair.failure)
			}()
		}
	}
}

func (k kubelet) runningPod(ctx context.Context, namespace, name string) (*corev1.Pod, error) {
	pod, err := k.client.CoreV1().Pods(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	if pod.Status.Phase != corev1.PodRunning {
		return nil, fmt.Errorf("pod %q is not running", name)
	}
	return pod, nil
}

// forward answers one connection. The pod is read again, for it may have gone, or have other annotations.
func (k kubelet) forward(ctx context.Context, first *corev1.Pod, pair streamPair) {
	port := pair.data.Headers().Get(corev1.PortHeader)
	pod, err := k.runningPod(ctx, first.Namespace, first.Name)
	if err == nil && pod.UID != first.UID {
		err = fmt.Errorf("pod %q has been replaced", first.Name)
	}
	if err != nil {
		fmt.Fprintf(pair.failure, "forwarding port %s: %v", port, err)
	} else {
		// What is not HTTP is the application's to refuse, by hanging up. The forwarding itself has not failed.
		_ = k.app.serve(ctx, pod, port, bufio.NewReader(pair.data), pair.data)
	}
	_ = pair.data.Close()
	_ = pair.failure.Close()
	// Bytes that nobody reads would hold up the other streams.
	_, _ = io.Copy(io.Discard, pair.data)
}

// streamPair is one forwarded connection.
type streamPair struct{ data, failure httpstream.Stream }

// streamPairs matches the streams that have the same request ID. It is safe for concurrent use.
type streamPairs struct {
	mu     sync.Mutex
	halves map[string]streamPair
}

func (p *streamPairs) add(stream httpstream.Stream) (pair streamPair, complete bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	id := stream.Headers().Get(corev1.PortForwardRequestIDHeader)
	pair = p.halves[id]
	switch kind := stream.Headers().Get(corev1.StreamType); kind {
	case corev1.StreamTypeData:
		pair.data = stream
	case corev1.StreamTypeError:
		pair.failure = stream
	default:
		return pair, false, fmt.Errorf("port-forward has no stream of type %q", kind)
	}
	if pair.data == nil || pair.failure == nil {
		p.halves[id] = pair
		return pair, false, nil
	}
	delete(p.halves, id)
	return pair, true, nil
}
