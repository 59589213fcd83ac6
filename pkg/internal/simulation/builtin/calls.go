package builtin

import (
	"fmt"
	"net/http"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/types"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/tideway-io/tideway/pkg/internal/sandbox/podfault"
	"github.com/tideway-io/tideway/pkg/internal/simulation/apiserver"
)

// Annotations on a Pod that change how it answers, as in the sandbox.
const (
	// StatusAnnotation is the HTTP status, such as "500", with which it refuses everything.
	StatusAnnotation = podfault.StatusAnnotation
	// ClockAnnotation is how far its clock is off, such as "-1h".
	ClockAnnotation = "sandbox.tideway.io/clock-offset"
)

// Call is a request that a pod has accepted. A POST prepares it for removal, and a DELETE cancels that.
type Call struct {
	At                time.Time
	Namespace, Pod    string
	Method            string
	Port, Path, Query string
	// Changed is false if the pod was already as the call would have it.
	Changed bool
}

type endpoint struct {
	pod        types.UID
	port, path string
}

func (c *Cluster) answerForPod(pod *apiserver.Object, w http.ResponseWriter, r *http.Request) {
	offset, _ := time.ParseDuration(pod.Annotation(ClockAnnotation)) // none is no offset
	now := c.process.Now().Add(offset)
	w.Header().Set("Date", now.UTC().Format(http.TimeFormat))
	if status, err := strconv.Atoi(pod.Annotation(StatusAnnotation)); err == nil {
		w.WriteHeader(status)
		return
	}

	_, _, port, _ := utilnet.SplitSchemeNamePort(r.Host)
	at := endpoint{pod.UID, port, r.URL.Path}
	_, was := c.prepared[at]
	if r.Method == http.MethodDelete {
		delete(c.prepared, at)
	}
	if r.Method == http.MethodPost && !was {
		c.prepared[at] = now.Unix()
	}
	began, is := c.prepared[at]
	call := Call{
		At: c.process.Now(), Namespace: pod.Namespace, Pod: pod.Name,
		Method: r.Method, Port: port, Path: r.URL.Path, Query: r.URL.RawQuery, Changed: is != was,
	}
	c.Calls = append(c.Calls, call)
	if c.OnCall != nil {
		c.OnCall(call)
	}
	if is {
		fmt.Fprintf(w, `{"timestamp": %d}`, began)
	}
}
