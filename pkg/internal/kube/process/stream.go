package process

import (
	"net/http"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"
)

// NewStream returns a watch that a Watch decodes on its own goroutine. It starts one only for a reader that wants a channel.
func NewStream(events watch.Decoder) watch.Interface { return &stream{Decoder: events} }

type stream struct {
	watch.Decoder
	start   sync.Once
	watcher *watch.StreamWatcher
}

// ResultChan implements watch.Interface.
func (s *stream) ResultChan() <-chan watch.Event {
	s.start.Do(func() {
		s.watcher = watch.NewStreamWatcher(s.Decoder, apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding"))
	})
	if s.watcher == nil { // it was stopped first
		return watch.NewEmptyWatch().ResultChan()
	}
	return s.watcher.ResultChan()
}

// Stop implements watch.Interface.
func (s *stream) Stop() {
	s.start.Do(s.Close)
	if s.watcher != nil {
		s.watcher.Stop()
	}
}
