package simulated

import (
	"cmp"
	"io"
	"net/http"
	"sort"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// These are a real API server's.
const (
	defaultWatchTimeout = 30 * time.Minute
	bookmarkEvery       = time.Minute
)

// stream is one open watch.
type stream struct {
	*request
	member   *Member
	response *http.ResponseController
	frames   io.Writer
	// seen is the version up to which the client has been told everything.
	seen int
}

// watch returns an error only if it refuses the request.
func (m *Member) watch(w http.ResponseWriter, q *request) error {
	from, err := q.number("resourceVersion")
	if err != nil {
		return err
	}
	seconds, err := q.number("timeoutSeconds")
	if err != nil {
		return err
	}
	if q.format.MediaType == runtime.ContentTypeProtobuf {
		w.Header().Set("Content-Type", runtime.ContentTypeProtobuf+";stream=watch")
	}
	s := &stream{request: q, member: m, response: http.NewResponseController(w), frames: q.format.StreamSerializer.NewFrameWriter(w), seen: from}
	if err := s.run(cmp.Or(time.Duration(seconds)*time.Second, defaultWatchTimeout)); err != nil {
		_ = s.send(watch.Error, statusOf(err)) // it fails only if the client has gone
	}
	return nil
}

func (s *stream) run(timeout time.Duration) error {
	if err := s.sendInitialEvents(); err != nil {
		return err
	}
	end, bookmarks := s.member.clock.NewTimer(timeout), s.member.clock.NewTicker(bookmarkEvery)
	defer end.Stop()
	defer bookmarks.Stop()
	for {
		changed, err := s.sendChanges()
		if err != nil {
			return err
		}
		select {
		case <-changed:
		case <-bookmarks.C():
			if s.query.Get("allowWatchBookmarks") != "true" {
				continue
			}
			if err := s.sendBookmark(nil); err != nil {
				return err
			}
		case <-end.C():
			return nil
		case <-s.Context().Done():
			return nil
		}
	}
}

// sendInitialEvents sends what exists, to a watch that asks for that or names no version.
func (s *stream) sendInitialEvents() error {
	streamedList := s.query.Get("sendInitialEvents") == "true"
	if !streamedList && s.seen != 0 {
		return nil
	}
	objects, version, _, err := s.member.snapshot(s.request)
	if err != nil {
		return err
	}
	s.seen = version
	for _, o := range objects {
		if !s.selects(o) {
			continue
		}
		if err := s.send(watch.Added, o); err != nil {
			return err
		}
	}
	if !streamedList {
		return nil
	}
	return s.sendBookmark(map[string]string{metav1.InitialEventsAnnotationKey: "true"})
}

// sendChanges brings the client up to date, and returns a channel that the next change closes.
func (s *stream) sendChanges() (<-chan struct{}, error) {
	m := s.member
	m.mu.Lock()
	t := m.table(s.kind)
	changes, changed, oldest, latest := t.changes, t.changed, t.since, m.version
	m.mu.Unlock()
	if s.seen < oldest {
		return nil, apierrors.NewResourceExpired("too old resource version")
	}
	first := sort.Search(len(changes), func(i int) bool { return changes[i].version > s.seen })
	for _, c := range changes[first:] {
		if err := s.sendChange(c); err != nil {
			return nil, err
		}
	}
	s.seen = latest
	return changed, s.response.Flush()
}

func (s *stream) sendChange(c change) error {
	var event watch.EventType
	switch was, is := s.selects(c.old), s.selects(c.next) && !c.deleted; {
	case was && is:
		event = watch.Modified
	case is:
		event = watch.Added
	case was:
		event = watch.Deleted
	default:
		return nil
	}
	if s.member.remainingDelay(c.at) > 0 {
		// The earlier events must not wait for this one.
		if err := s.response.Flush(); err != nil {
			return err
		}
		if !s.member.delay(s.Context(), c.at) {
			return s.Context().Err()
		}
	}
	return s.send(event, c.next)
}

func (s *stream) sendBookmark(annotations map[string]string) error {
	bookmark, err := s.kind.blank()
	if err != nil {
		return err
	}
	bookmark.SetResourceVersion(strconv.Itoa(s.seen))
	bookmark.SetAnnotations(annotations)
	return s.send(watch.Bookmark, bookmark)
}

func (s *stream) send(event watch.EventType, o runtime.Object) error {
	raw, err := s.encode(o)
	if err != nil {
		return err
	}
	frame, err := runtime.Encode(s.format.StreamSerializer, &metav1.WatchEvent{Type: string(event), Object: runtime.RawExtension{Raw: raw}})
	if err != nil {
		return err
	}
	_, err = s.frames.Write(frame)
	return err
}
