// Package fanouttest has members in memory, for the tests of handlers that ask many.
package fanouttest

import (
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/tideway-io/tideway/pkg/internal/aggregated/api"
)

// Member answers as a transport does.
type Member func(*http.Request) (*http.Response, error)

// Members implements api.Members.
type Members map[string]Member

// Names implements api.Members.
func (m Members) Names(context.Context) ([]string, error) { return slices.Sorted(maps.Keys(m)), nil }

// Send implements api.Members.
func (m Members) Send(cluster string, request *http.Request) (*http.Response, error) {
	return m[cluster](request)
}

// Serve implements api.Members. It names the member in the header Served-By.
func (m Members) Serve(cluster string, w http.ResponseWriter, request *http.Request) {
	w.Header().Set("Served-By", cluster)
	response, err := m.Send(cluster, request)
	if err != nil {
		api.WriteError(w, err)
		return
	}
	defer response.Body.Close()
	w.WriteHeader(response.StatusCode)
	_, _ = io.Copy(w, response.Body)
}

// Serving returns a member that answers with a handler.
func Serving(handler http.HandlerFunc) Member {
	return func(request *http.Request) (*http.Response, error) {
		recorder := httptest.NewRecorder()
		handler(recorder, request)
		return recorder.Result(), nil
	}
}

// Answering returns a member that gives one answer to everything.
func Answering(code int, contentType, body string) Member {
	return Serving(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
	})
}

// Failing returns a member that answers everything with a Status.
func Failing(err error) Member {
	return Serving(func(w http.ResponseWriter, _ *http.Request) { api.WriteError(w, err) })
}

// WithoutKind is an API server that does not know the group of the request.
var WithoutKind = Answering(http.StatusNotFound, "text/plain; charset=utf-8", "404 page not found\n")

// DeadAfter is how long Dead takes to fail.
const DeadAfter = 5 * time.Second

// Dead is a member that does not answer. It is for a testing/synctest bubble.
func Dead(*http.Request) (*http.Response, error) {
	time.Sleep(DeadAfter)
	return nil, apierrors.NewServiceUnavailable("no answer")
}

// Warnings returns the texts that a client would print.
func Warnings(t *testing.T, header http.Header) []string {
	t.Helper()
	warnings, errs := utilnet.ParseWarningHeaders(header.Values("Warning"))
	if len(errs) > 0 {
		t.Fatalf("the warnings cannot be read: %v", errs)
	}
	var texts []string
	for _, warning := range warnings {
		texts = append(texts, warning.Text)
	}
	return texts
}
