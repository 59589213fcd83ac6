package drain

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/gates"
	"github.com/tideway-io/tideway/pkg/internal/member"
	"github.com/tideway-io/tideway/pkg/internal/member/tasks"
)

const (
	callTimeout = 5 * time.Second
	// longestReply is far more than a timestamp needs.
	longestReply = 4 << 10
)

var callsTotal = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
	Name: "tideway_drain_calls_total", Help: "Calls to pods that prepare or cancel a downscale.",
}, []string{"method", "result"})

func countCall(method string, err error) {
	result := "success"
	if err != nil {
		result = "error"
	}
	callsTotal.WithLabelValues(method, result).Inc()
}

// caller reaches the pods of one order through their API server. Its errors never quote a pod's reply.
type caller struct {
	gates.Order
	client  member.Clientset
	runtime tasks.Runtime
}

// reply is a pod's answer of 2xx.
type reply struct {
	pod  types.UID
	date string
	body []byte
}

// statusError is any other answer.
type statusError int

func (s statusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the answer through the pod proxy is %d %s", int(s), http.StatusText(int(s))))
}

func (c caller) prepare(ctx context.Context, ordinal int32) (gates.Progress, error) {
	answer, err := c.call(ctx, http.MethodPost, ordinal)
	progress := gates.Progress{Pod: answer.pod}
	if err == nil && !c.Hook {
		progress.Timestamp, progress.Began, err = readReply(answer.body, answer.date, c.runtime.Now())
	}
	countCall(http.MethodPost, err)
	return progress, err
}

func (c caller) cancel(ctx context.Context, ordinal int32) error {
	_, err := c.call(ctx, http.MethodDelete, ordinal)
	if errors.Is(err, statusError(http.StatusConflict)) {
		err = nil // it declines, and will again
	}
	countCall(http.MethodDelete, err)
	return err
}

func (c caller) call(ctx context.Context, method string, ordinal int32) (reply, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	pod, err := c.runningPod(ctx, ordinal)
	if err != nil {
		return reply{}, err
	}

	server := c.client.CoreV1().RESTClient().(*rest.RESTClient)
	target := server.Get().Namespace(c.Namespace).Resource("pods").Name(fmt.Sprintf("%s:%s:%d", c.Address.Scheme, pod.Name, c.Address.Port)).SubResource("proxy").URL()
	target.Path, target.RawQuery = target.Path+c.Address.Path, c.Address.Query
	request, err := http.NewRequestWithContext(ctx, method, target.String(), nil)
	if err != nil {
		return reply{}, err
	}
	request.Header.Set("X-Cluster", c.Namespace)

	// Not the REST client, which would follow redirects, obey Retry-After and read without limit.
	plain := &http.Client{Transport: server.Client.Transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := plain.Do(request)
	var body []byte
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(io.LimitReader(response.Body, longestReply))
	}
	switch {
	case err != nil:
		return reply{}, fmt.Errorf("no whole answer came within %s", callTimeout)
	case response.StatusCode/100 != 2:
		return reply{}, statusError(response.StatusCode)
	}
	return reply{pod: pod.UID, date: response.Header.Get("Date"), body: body}, nil
}

// runningPod returns a pod only if it is the set's own.
func (c caller) runningPod(ctx context.Context, ordinal int32) (*corev1.Pod, error) {
	pod, err := c.client.CoreV1().Pods(c.Namespace).Get(ctx, c.PodName(ordinal), metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil, errors.New("it does not exist")
	case apierrors.IsForbidden(err):
		return nil, errors.New("tideway may not read it; grant get on pods")
	case err != nil:
		return nil, errors.New("its API server does not answer")
	case !metav1.IsControlledBy(pod, &metav1.ObjectMeta{UID: c.UID}):
		return nil, errors.New("it does not belong to this StatefulSet")
	case pod.Status.Phase != corev1.PodRunning:
		return nil, errors.New("it is not running")
	}
	return pod, nil
}
