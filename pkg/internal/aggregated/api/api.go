// Package api has what the handlers of the hub's aggregated APIs share: the ways to a member and to the hub's API server,
// and the form of an error.
package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Members reaches the members as the caller, who is in the request's context. It is safe for concurrent use.
type Members interface {
	// Names returns the names of all Clusters, sorted.
	Names(ctx context.Context) ([]string, error)
	// Send passes a request to a member, and returns whatever that answers, a refusal too. Of the URL, only the path and the
	// query count. An error has a Status that names the cluster: 404 if there is no such Cluster, and 503, within seconds,
	// if the member does not answer.
	Send(cluster string, request *http.Request) (*http.Response, error)
	// Serve is Send with the answer or the error written to w. It streams, and follows an upgrade of the connection. Headers
	// that w already has are kept.
	Serve(cluster string, w http.ResponseWriter, request *http.Request)
}

// Hub is the hub's own API server. A request is made there as the caller, with its path and query as they are.
type Hub = http.Handler

// WriteError answers as an API server does. An error without a Status is a 500.
func WriteError(w http.ResponseWriter, err error) {
	var known apierrors.APIStatus
	if !errors.As(err, &known) {
		known = apierrors.NewInternalError(err)
	}
	status := known.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	if status.Details != nil && status.Details.RetryAfterSeconds > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(status.Details.RetryAfterSeconds)))
	}
	WriteJSON(w, int(status.Code), status)
}

// WriteJSON answers with one object.
func WriteJSON(w http.ResponseWriter, code int, object any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(object) // it fails only if the caller has gone
}
