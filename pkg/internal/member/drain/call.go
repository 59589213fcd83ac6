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
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

const (
	callTimeout = 5 * time.Second
	// longestReply is far more than a timestamp needs.
	longestReply = 4 << 10
)

var calls = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
	Name: "tideway_drain_calls_total", Help: "Calls to pods that prepare or cancel a downscale.",
}, []string{"method", "result"})

// reply is what a pod said to a POST.
type reply struct {
	pod types.UID
	// timestamp is when it began to prepare, by its own clock, and began the same moment by ours.
	timestamp int64
	began     time.Time
}

// caller reaches the pods of one order through their API server. Its errors never quote a pod's reply.
type caller struct {
	Order
	client kubernetes.Interface
	clock  clock.PassiveClock
}

func (c caller) prepare(ctx context.Context, ordinal int32) (r reply, err error) {
	defer func() { count(http.MethodPost, err) }()
	var body []byte
	var header http.Header
	if r.pod, header, body, err = c.call(ctx, http.MethodPost, ordinal); err != nil || c.Hook {
		return r, err
	}
	r.timestamp, r.began, err = readReply(body, header.Get("Date"), c.clock.Now())
	return r, err
}

func (c caller) cancel(ctx context.Context, ordinal int32) error {
	_, _, _, err := c.call(ctx, http.MethodDelete, ordinal)
	if errors.Is(err, status(http.StatusConflict)) {
		err = nil // it declines, and will again
	}
	count(http.MethodDelete, err)
	return err
}

func count(method string, err error) {
	calls.WithLabelValues(method, map[bool]string{true: "success", false: "error"}[err == nil]).Inc()
}

type status int

func (s status) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the answer through the pod proxy is %d %s", int(s), http.StatusText(int(s))))
}

func (c caller) call(ctx context.Context, method string, ordinal int32) (types.UID, http.Header, []byte, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	pod, err := c.client.CoreV1().Pods(c.Namespace).Get(ctx, c.podName(ordinal), metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		err = errors.New("it does not exist")
	case apierrors.IsForbidden(err):
		err = errors.New("tideway may not read it; grant get on pods")
	case err != nil:
		err = errors.New("its API server does not answer")
	case !metav1.IsControlledBy(pod, &metav1.ObjectMeta{UID: c.UID}):
		err = errors.New("it does not belong to this StatefulSet")
	case pod.Status.Phase != corev1.PodRunning:
		err = errors.New("it is not running")
	}
	if err != nil {
		return "", nil, nil, err
	}

	server := c.client.CoreV1().RESTClient().(*rest.RESTClient)
	target := server.Get().Namespace(c.Namespace).Resource("pods").Name(fmt.Sprintf("%s:%s:%d", c.Address.Scheme, pod.Name, c.Address.Port)).SubResource("proxy").URL()
	target.Path, target.RawQuery = target.Path+c.Address.Path, c.Address.Query
	request, err := http.NewRequestWithContext(ctx, method, target.String(), nil)
	if err != nil {
		return "", nil, nil, err
	}
	request.Header.Set("X-Cluster", c.Namespace)
	// Not the REST client, which would follow redirects, obey Retry-After and read without limit.
	response, err := (&http.Client{
		Transport: server.Client.Transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}).Do(request)
	var body []byte
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(io.LimitReader(response.Body, longestReply))
	}
	switch {
	case err != nil:
		err = fmt.Errorf("no whole answer came within %s", callTimeout)
	case response.StatusCode/100 != 2:
		err = status(response.StatusCode)
	default:
		return pod.UID, response.Header, body, nil
	}
	return "", nil, nil, err
}
