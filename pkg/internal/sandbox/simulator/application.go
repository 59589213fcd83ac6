package simulator

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"

	"github.com/tideway-io/tideway/pkg/internal/model"
	"github.com/tideway-io/tideway/pkg/internal/sandbox/podfault"
)

// Annotations on a pod that change how it answers.
const (
	// StatusAnnotation is the HTTP status, such as "500", with which it refuses everything.
	StatusAnnotation = podfault.StatusAnnotation
	// ClockAnnotation is how far its clock is off, such as "-1h".
	ClockAnnotation = "sandbox.tideway.io/clock-offset"
)

// application is what every simulated pod runs: a POST to any path prepares it for removal, and a DELETE cancels that.
type application struct {
	client kubernetes.Interface

	mu sync.Mutex
	// prepared holds when each preparation began, in Unix seconds by the pod's clock.
	prepared map[endpoint]int64
}

type endpoint struct {
	pod        types.UID
	port, path string
}

// serve answers the one HTTP request of a connection to a pod's port.
func (a *application) serve(ctx context.Context, pod *corev1.Pod, port string, in *bufio.Reader, out io.Writer) error {
	request, err := http.ReadRequest(in)
	if err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, request.Body); err != nil {
		return err
	}
	response := a.answer(ctx, pod, request, port)
	defer response.Body.Close()
	return response.Write(out)
}

func (a *application) answer(ctx context.Context, pod *corev1.Pod, request *http.Request, port string) *http.Response {
	offset, _ := time.ParseDuration(pod.Annotations[ClockAnnotation]) // none is no offset
	now := time.Now().Add(offset)
	respond := func(status int, body string) *http.Response {
		return &http.Response{
			StatusCode: status, ProtoMajor: 1, ProtoMinor: 1, Close: true, ContentLength: int64(len(body)), Body: io.NopCloser(strings.NewReader(body)),
			Header: http.Header{"Date": {now.UTC().Format(http.TimeFormat)}, "Content-Type": {"text/plain"}},
		}
	}
	greeting := fmt.Sprintf("simulated pod %s/%s\n", pod.Namespace, pod.Name)
	if status, err := strconv.Atoi(pod.Annotations[StatusAnnotation]); err == nil && 300 <= status && status < 600 {
		return respond(status, greeting)
	}

	at := endpoint{pod.UID, port, request.URL.Path}
	a.mu.Lock()
	began, was := a.prepared[at]
	if request.Method == http.MethodDelete {
		delete(a.prepared, at)
	} else if request.Method == http.MethodPost && !was {
		began, a.prepared[at] = now.Unix(), now.Unix()
	}
	_, is := a.prepared[at]
	a.mu.Unlock()
	if is != was {
		a.record(ctx, pod, map[bool]string{true: "Prepared", false: "Cancelled"}[is], fmt.Sprintf("%s %s :%s%s", pod.Name, request.Method, port, request.URL.RequestURI()))
	}
	if is {
		return respond(http.StatusOK, fmt.Sprintf(`{"timestamp": %d}`+"\n", began))
	}
	return respond(http.StatusOK, greeting)
}

// record leaves an Event, which outlasts the pod as a log would.
func (a *application) record(ctx context.Context, pod *corev1.Pod, reason, message string) {
	now := metav1.Now()
	_, err := a.client.CoreV1().Events(pod.Namespace).Create(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Name: fmt.Sprintf("%s.%x", pod.Name, now.UnixNano())},
		InvolvedObject: model.About(corev1.SchemeGroupVersion.WithKind("Pod"), pod), Source: corev1.EventSource{Component: "sandbox"},
		Type: corev1.EventTypeNormal, Reason: reason, Message: message, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}, metav1.CreateOptions{})
	if err != nil {
		klog.FromContext(ctx).Error(err, "Cannot record a call to a simulated pod", "pod", klog.KObj(pod))
	}
}
