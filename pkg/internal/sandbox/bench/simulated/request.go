package simulated

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/cache"
)

// request is one call on objects.
type request struct {
	*http.Request
	cache.ObjectName
	kind              *kind
	verb, subresource string
	query             url.Values
	body              []byte
	labels            labels.Selector
	fields            fields.Selector
	// format is that of the answer, and metadataOnly is true if it is to be a PartialObjectMetadata.
	format       runtime.SerializerInfo
	metadataOnly bool
}

func (m *Member) serveObjects(w http.ResponseWriter, r *http.Request) {
	accept, _, _ := strings.Cut(r.Header.Get("Accept"), ",")
	mediaType := runtime.ContentTypeJSON
	if strings.HasPrefix(accept, runtime.ContentTypeProtobuf) {
		mediaType = runtime.ContentTypeProtobuf
	}
	q := &request{Request: r, query: r.URL.Query(), metadataOnly: strings.Contains(accept, "as=PartialObjectMetadata")}
	q.format, _ = runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), mediaType) // it has both
	w.Header().Set("Content-Type", mediaType)
	if err := m.handle(w, q); err != nil {
		m.count("failed")
		status := statusOf(err)
		w.WriteHeader(int(status.Code))
		_ = q.format.Serializer.Encode(status, w) // it fails only if the client has gone
	}
}

// handle has written nothing if it returns an error.
func (m *Member) handle(w http.ResponseWriter, q *request) error {
	if err := q.parse(m.catalog); err != nil {
		return err
	}
	m.count(q.verb)
	var answer runtime.Object
	var err error
	switch q.verb {
	case "watch":
		return m.watch(w, q)
	case "list":
		answer, err = m.list(q)
	default:
		answer, err = m.answerForOne(q)
	}
	if err != nil {
		return err
	}
	body, err := q.encode(answer)
	if err != nil {
		return err
	}
	_, _ = w.Write(body) // it fails only if the client has gone
	return nil
}

func (q *request) parse(catalog *Catalog) error {
	paths := apirequest.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}
	info, err := paths.NewRequestInfo(q.Request)
	if err != nil {
		return err
	}
	prefix := "/apis/" + info.APIGroup
	if info.APIGroup == "" {
		prefix = "/api"
	}
	q.kind, q.verb, q.subresource = catalog.kinds[prefix+"/"+info.APIVersion+"/"+info.Resource], info.Verb, info.Subresource
	if q.kind == nil || q.kind.managers[q.subresource] == nil {
		return &apierrors.StatusError{ErrStatus: metav1.Status{Code: http.StatusNotFound, Reason: metav1.StatusReasonNotFound}}
	}
	q.Name = info.Name
	if q.kind != catalog.kinds[namespacesPath] { // a Namespace is reported as being in itself
		q.Namespace = info.Namespace
	}
	if q.patchType() == types.ApplyPatchType {
		q.verb = "apply"
	}
	if q.query.Has("dryRun") {
		return errors.New("dry runs are not simulated")
	}
	if err := q.parseSelectors(); err != nil {
		return err
	}
	q.body, err = io.ReadAll(q.Body)
	return err
}

func (q *request) patchType() types.PatchType { return types.PatchType(q.Header.Get("Content-Type")) }

func (q *request) parseSelectors() (err error) {
	q.labels, err = labels.Parse(q.query.Get("labelSelector"))
	if err != nil {
		return err
	}
	q.fields, err = fields.ParseSelector(q.query.Get("fieldSelector"))
	if err != nil || q.fields.Empty() {
		return err
	}
	example, err := q.kind.blank()
	if err != nil {
		return err
	}
	for _, requirement := range q.fields.Requirements() {
		if !fieldsOf(example).Has(requirement.Field) {
			return fmt.Errorf("field label not supported: %s", requirement.Field)
		}
	}
	return nil
}

func (q *request) selects(o object) bool {
	return o != nil &&
		(q.Namespace == "" || q.Namespace == o.GetNamespace()) &&
		q.labels.Matches(labels.Set(o.GetLabels())) &&
		(q.fields.Empty() || q.fields.Matches(fieldsOf(o)))
}

// fieldsOf returns what a field selector can ask about.
func fieldsOf(o object) fields.Set {
	set := fields.Set{"metadata.name": o.GetName(), "metadata.namespace": o.GetNamespace()}
	if pod, is := o.(*corev1.Pod); is {
		set["status.phase"], set["spec.nodeName"] = string(pod.Status.Phase), pod.Spec.NodeName
	}
	return set
}

func (q *request) encode(answer runtime.Object) ([]byte, error) {
	if o, is := answer.(object); is && q.metadataOnly {
		answer = meta.AsPartialObjectMetadata(o)
		answer.GetObjectKind().SetGroupVersionKind(metav1.SchemeGroupVersion.WithKind("PartialObjectMetadata"))
	}
	return runtime.Encode(q.format.Serializer, answer)
}

// statusOf takes an error that has no status of its own for a bad request.
func statusOf(err error) *metav1.Status {
	refusal, hasStatus := errors.AsType[*apierrors.StatusError](err)
	if !hasStatus {
		refusal = apierrors.NewBadRequest(err.Error())
	}
	status := refusal.Status()
	status.APIVersion, status.Kind, status.Status = "v1", "Status", metav1.StatusFailure
	return &status
}
