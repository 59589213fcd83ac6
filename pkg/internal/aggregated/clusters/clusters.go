// Package clusters serves the Cluster kind at v1alpha1, which an APIService has taken from its CRD. It passes each request
// to the CRD's other version, so the objects, their validation and their storage stay the CRD's.
package clusters

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/aggregated/api"
)

// longestBody is the API server's own limit.
const longestBody = 3 << 20

var (
	public, direct = clusterv1alpha1.GroupVersion.String(), clusterv1alpha1.DirectGroupVersion.String()

	toDirect = translation{from: public, to: direct}
	toPublic = translation{from: direct, to: public}
)

// New returns the handler. hub makes a request of the hub's API server as the caller.
func New(hub http.RoundTripper) http.Handler {
	send := func(request *http.Request) (*http.Response, error) {
		if err := translateRequest(request); err != nil {
			return nil, err
		}
		response, err := hub.RoundTrip(request)
		if err != nil {
			return nil, err
		}
		if response.StatusCode == http.StatusNotFound {
			return nil, notFoundIn(response)
		}
		translateResponse(response)
		return response, nil
	}
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) { api.Forward(w, request, send) })
}

func translateRequest(request *http.Request) error {
	if request.Header.Get("Upgrade") != "" {
		return apierrors.NewBadRequest("to watch Clusters over a WebSocket, use the version " + direct)
	}
	request.URL.Path = strings.Replace(request.URL.Path, public, direct, 1)
	request.Header.Set("Accept", onlyJSON(request.Header.Get("Accept")))
	request.Header.Del("Accept-Encoding") // the transport then asks for compression itself, and undoes it
	if request.Body == nil {
		return nil
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, request.Body, longestBody))
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		return apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("limit is %d", longestBody))
	} else if err != nil {
		return apierrors.NewBadRequest("reading the body: " + err.Error())
	}
	mediaType, _, _ := mime.ParseMediaType(request.Header.Get("Content-Type")) // the API server judges a bad one
	if body, err = toDirect.body(mediaType, body); err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	request.Body, request.ContentLength, request.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	return nil
}

// onlyJSON keeps the forms of JSON, such as Tables, that a client accepts. Plain JSON comes last; it is also YAML.
func onlyJSON(accept string) string {
	var kept []string
	for clause := range strings.SplitSeq(accept, ",") {
		if clause = strings.TrimSpace(clause); strings.HasPrefix(clause, "application/json") {
			kept = append(kept, clause)
		}
	}
	return strings.Join(append(kept, "application/json"), ",")
}

// notFoundIn passes on only a 404 that is about one Cluster. The garbage collector believes every 404, and would delete
// what all Clusters own if the other version were missing for a moment.
func notFoundIn(response *http.Response) error {
	defer response.Body.Close()
	var status metav1.Status
	if json.NewDecoder(response.Body).Decode(&status) == nil && status.Details != nil && status.Details.Name != "" {
		return &apierrors.StatusError{ErrStatus: status}
	}
	return apierrors.NewServiceUnavailable("the API server does not serve " + direct + "; restart tideway hub, which installs it")
}

// translateResponse translates each document of an answer as it arrives. A watch has many.
func translateResponse(response *http.Response) {
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "application/json") {
		return
	}
	response.Body = &translatedBody{Closer: response.Body, documents: json.NewDecoder(response.Body)}
	response.ContentLength = -1
	response.Header.Del("Content-Length")
}

type translatedBody struct {
	io.Closer
	documents *json.Decoder
	unread    []byte
}

func (b *translatedBody) Read(into []byte) (int, error) {
	if len(b.unread) == 0 {
		var document json.RawMessage
		if err := b.documents.Decode(&document); err != nil {
			return 0, err
		}
		b.unread = append(toPublic.object(document), '\n')
	}
	n := copy(into, b.unread)
	b.unread = b.unread[n:]
	return n, nil
}
