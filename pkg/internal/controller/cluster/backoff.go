package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"k8s.io/utils/clock"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const firstBackoff, longestBackoff = 2 * surveyEvery, 2 * time.Minute

// backoff spaces the attempts at one read of a survey while it fails. The zero value has not failed.
type backoff struct {
	// failure describes the latest attempt, and is empty if that succeeded.
	failure string
	pause   time.Duration
	next    time.Time
}

// try makes an attempt, unless it is too soon after a failure.
func (b *backoff) try(ctx context.Context, clock clock.PassiveClock, doing string, read func(context.Context) error) {
	if clock.Now().Before(b.next) {
		return
	}
	err := read(ctx)
	*b = b.after(doing, err, clock.Now())
}

// after returns the state that follows an attempt.
func (b backoff) after(doing string, err error, now time.Time) backoff {
	if err == nil {
		return backoff{}
	}
	pause := min(max(2*b.pause, firstBackoff), longestBackoff)
	return backoff{failure: describeFailure(doing, err), pause: pause, next: now.Add(pause)}
}

// describeFailure leaves out the ports and continue tokens that would make each attempt a write of the status.
func describeFailure(doing string, err error) string {
	var answer apierrors.APIStatus
	var transport *url.Error
	cause := "the answer broke off, or cannot be decoded"
	switch {
	case apierrors.IsForbidden(err) && errors.As(err, &answer):
		cause = fmt.Sprintf("%s (grant that right in the member)", answer.Status().Message)
	case apierrors.IsUnauthorized(err):
		cause = "the member refuses the token"
	case errors.As(err, &answer):
		code := int(answer.Status().Code)
		cause = fmt.Sprintf("the member answers %d %s (check the load on its API server)", code, http.StatusText(code))
	case errors.Is(err, context.DeadlineExceeded):
		cause = fmt.Sprintf("no answer came within %s (check the load on its API server)", requestTimeout)
	case errors.As(err, &transport):
		cause = "the member cannot be reached"
	}
	return doing + ": " + cause
}
