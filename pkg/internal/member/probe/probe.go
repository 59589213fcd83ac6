// Package probe reads the node leases of a cluster that a Watchdog watches.
package probe

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/tideway-io/tideway/pkg/internal/member"
)

const (
	pageSize = 250
	// mostPages is five times what Kubernetes supports, and stops a server that never ends its list.
	mostPages = 100
)

// ErrThrottled is part of the error when the server asks for fewer requests.
var ErrThrottled = errors.New("the API server answers 429 Too Many Requests")

// Leases returns when each node that counts last renewed its lease. timeout is per request. Its errors never quote the
// server, which a tenant may have chosen.
func Leases(ctx context.Context, client member.Clientset, timeout time.Duration, counts func(*corev1.Node) bool) (map[string]time.Time, error) {
	get := func(request *rest.Request, into runtime.Object) error {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		result := request.MaxRetries(0).Do(ctx)
		if into == nil {
			return result.Error()
		}
		return result.Into(into)
	}
	if err := get(client.Discovery().RESTClient().Get().AbsPath("/version"), nil); err != nil {
		return nil, describe("asking for its version", err)
	}
	page := func(request *rest.Request, next string) *rest.Request {
		return request.UseProtobufAsDefault().VersionedParams(&metav1.ListOptions{Limit: pageSize, Continue: next}, scheme.ParameterCodec)
	}

	counted := map[string]bool{}
	if err := pages(func(next string) (string, error) {
		var nodes corev1.NodeList
		err := get(page(client.CoreV1().RESTClient().Get().Resource("nodes"), next), &nodes)
		for i := range nodes.Items {
			counted[nodes.Items[i].Name] = counts(&nodes.Items[i])
		}
		return nodes.Continue, err
	}); err != nil {
		return nil, describe("listing its nodes", err)
	}
	renewed := map[string]time.Time{}
	if err := pages(func(next string) (string, error) {
		var leases coordinationv1.LeaseList
		err := get(page(client.CoordinationV1().RESTClient().Get().Namespace(corev1.NamespaceNodeLease).Resource("leases"), next), &leases)
		for _, lease := range leases.Items {
			if counted[lease.Name] && lease.Spec.RenewTime != nil {
				renewed[lease.Name] = lease.Spec.RenewTime.Time
			}
		}
		return leases.Continue, err
	}); err != nil {
		return nil, describe("listing its node leases", err)
	}
	return renewed, nil
}

// pages calls read with each continue token, until that returns none.
func pages(read func(token string) (next string, err error)) error {
	var token string
	for range mostPages {
		next, err := read(token)
		if next == "" || err != nil {
			return err
		}
		token = next
	}
	return errors.New("the list does not end")
}

func describe(doing string, err error) error {
	var status apierrors.APIStatus
	var certificate *tls.CertificateVerificationError
	var transport *url.Error
	cause := errors.New("the answer is not that of an API server")
	switch {
	case apierrors.IsTooManyRequests(err):
		cause = ErrThrottled
	case errors.As(err, &status):
		cause = fmt.Errorf("the API server answers %d %s", status.Status().Code, http.StatusText(int(status.Status().Code)))
	case errors.As(err, &certificate):
		cause = errors.New("the API server's certificate is not trusted")
	case errors.Is(err, context.DeadlineExceeded):
		cause = errors.New("no answer came within probeTimeout")
	case errors.As(err, &transport):
		cause = errors.New("the API server cannot be reached")
	}
	return fmt.Errorf("%s: %w", doing, cause)
}
