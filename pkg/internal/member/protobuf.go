package member

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
)

// longestEvent is client-go's limit too.
const longestEvent = 16 << 20

// protobufPrefix begins each object that an API server sends as protobuf.
var protobufPrefix = []byte("k8s\x00")

// wrappers holds the layers around one object, each of which is a copy of its bytes. client-go allocates them anew for each
// object, and keeps one for each open stream. No decoded object refers to them.
type wrappers struct {
	body     bytes.Buffer
	event    metav1.WatchEvent
	envelope runtime.Unknown
}

var spareWrappers = sync.Pool{New: func() any { return &wrappers{} }}

// release empties the wrappers, and keeps their memory for the next object.
func (w *wrappers) release() {
	w.body.Reset()
	w.event = metav1.WatchEvent{Object: runtime.RawExtension{Raw: w.event.Object.Raw[:0]}}
	w.envelope = runtime.Unknown{Raw: w.envelope.Raw[:0]}
	spareWrappers.Put(w)
}

// decode leaves all but protobuf to client-go.
func (w *wrappers) decode(data []byte) (runtime.Object, error) {
	message, isProtobuf := bytes.CutPrefix(data, protobufPrefix)
	if !isProtobuf {
		return runtime.Decode(scheme.Codecs.UniversalDeserializer(), data)
	}
	if err := w.envelope.Unmarshal(message); err != nil {
		return nil, err
	}
	object, err := scheme.Scheme.New(w.envelope.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	generated, hasProtobuf := object.(interface{ Unmarshal([]byte) error })
	if !hasProtobuf {
		return nil, fmt.Errorf("a %T cannot be sent as protobuf", object)
	}
	return object, generated.Unmarshal(w.envelope.Raw)
}

// readAnswer sends a request, and returns the object that the server answers with.
func readAnswer[T runtime.Object](ctx context.Context, request *rest.Request) (answer T, err error) {
	body, err := request.Stream(ctx)
	if err != nil {
		return answer, err
	}
	defer body.Close()
	w := spareWrappers.Get().(*wrappers)
	defer w.release()
	if _, err := w.body.ReadFrom(body); err != nil {
		return answer, fmt.Errorf("reading the answer: %w", err)
	}
	object, err := w.decode(w.body.Bytes())
	if err != nil {
		return answer, fmt.Errorf("decoding the answer: %w", err)
	}
	answer, isExpected := object.(T)
	if !isExpected {
		return answer, fmt.Errorf("the server has answered with a %T, not a %T", object, answer)
	}
	return answer, nil
}

// protobufEvents is a watch.Decoder. In its stream each event follows its length.
type protobufEvents struct{ body io.ReadCloser }

var eventTypes = []watch.EventType{watch.Added, watch.Modified, watch.Deleted, watch.Bookmark, watch.Error}

func (p protobufEvents) Decode() (watch.EventType, runtime.Object, error) {
	var length uint32
	if err := binary.Read(p.body, binary.BigEndian, &length); err != nil {
		return "", nil, err
	}
	if length > longestEvent {
		return "", nil, fmt.Errorf("the server has announced an event of %d bytes", length)
	}
	w := spareWrappers.Get().(*wrappers)
	defer w.release()
	if _, err := io.CopyN(&w.body, p.body, int64(length)); err != nil {
		return "", nil, err
	}
	if err := w.event.Unmarshal(w.body.Bytes()); err != nil {
		return "", nil, undecodable("an event", err)
	}
	eventType := watch.EventType(w.event.Type)
	if !slices.Contains(eventTypes, eventType) {
		return "", nil, fmt.Errorf("the server has sent an event of the type %q", eventType)
	}
	object, err := w.decode(w.event.Object.Raw)
	if err != nil {
		return "", nil, undecodable("an event's object", err)
	}
	return eventType, object, nil
}

// undecodable does not wrap the cause. That is often io.ErrUnexpectedEOF, and the watch would resume as after a cut, only to be
// sent the same event again.
func undecodable(what string, cause error) error {
	return fmt.Errorf("decoding %s: %s", what, cause.Error())
}

func (p protobufEvents) Close() { _ = p.body.Close() }
