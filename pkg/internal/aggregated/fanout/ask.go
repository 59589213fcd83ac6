// Package fanout puts one question to many members, as the caller, and makes one answer of theirs. A member that gives none is
// always named.
package fanout

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/tideway-io/tideway/pkg/internal/aggregated/api"
)

const (
	// parallelRequests is high because waiting costs little, and dead members should be waited for together.
	parallelRequests = 256
	// answerTimeout ends an answer that has begun and does not finish.
	answerTimeout = 20 * time.Second

	// Of the answers above smallAnswer only a few are read at once, which bounds the memory of answers under way.
	smallAnswer          = 256 << 10
	parallelLargeAnswers = 2
	largestAnswer        = 64 << 20

	mostWarningsOfMember = 3
)

var (
	errSlow  = fmt.Errorf("its answer took more than %s", answerTimeout)
	errLarge = fmt.Errorf("its answer is larger than %d MiB", largestAnswer>>20)
)

// Question is a request to a member. It is a GET, unless it has a body, which is JSON.
type Question struct {
	Path   string
	Query  url.Values
	Accept string
	Body   []byte
}

// Answer has either a value or a failure.
type Answer[T any] struct {
	Cluster string
	Value   T
	Failure *Failure
	// Warnings are the member's own.
	Warnings []string
}

// Ask returns each cluster's answer, in the order given. decode is called, concurrently, with the body of each success.
func Ask[T any](ctx context.Context, members api.Members, clusters []string,
	question func(cluster string) Question, decode func(cluster string, body []byte) (T, error),
) []Answer[T] {
	answers := make([]Answer[T], len(clusters))
	largeAnswers := make(chan struct{}, parallelLargeAnswers)
	var group errgroup.Group
	group.SetLimit(parallelRequests)
	for i, cluster := range clusters {
		group.Go(func() error {
			answer := &answers[i]
			answer.Cluster = cluster
			one := call{members: members, cluster: cluster, largeAnswers: largeAnswers}
			answer.Failure = one.run(ctx, question(cluster), func(body []byte) (err error) {
				answer.Value, err = decode(cluster, body)
				return err
			})
			answer.Warnings = one.warnings
			return nil
		})
	}
	_ = group.Wait() // failures are in the answers
	return answers
}

// call is one request to one member.
type call struct {
	members api.Members
	cluster string
	// largeAnswers has an entry for each large answer that is being read or decoded.
	largeAnswers chan struct{}
	warnings     []string
}

func (c *call) run(ctx context.Context, question Question, decode func(body []byte) error) *Failure {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timeout := time.AfterFunc(answerTimeout, func() { cancel(errSlow) })
	defer timeout.Stop()

	response, err := c.send(ctx, question)
	if err != nil {
		return c.failed(ctx, err)
	}
	defer response.Body.Close()

	var body bytes.Buffer
	if _, err := body.ReadFrom(io.LimitReader(response.Body, smallAnswer)); err != nil {
		return c.failed(ctx, err)
	}
	if response.StatusCode < http.StatusOK || response.StatusCode >= http.StatusMultipleChoices {
		return c.rejected(response, body.Bytes())
	}
	if body.Len() == smallAnswer {
		timeout.Stop() // the wait for other members is not this one's fault
		c.largeAnswers <- struct{}{}
		defer func() { <-c.largeAnswers }()
		timeout.Reset(answerTimeout)
		if _, err := body.ReadFrom(io.LimitReader(response.Body, largestAnswer-smallAnswer)); err != nil {
			return c.failed(ctx, err)
		}
		if body.Len() == largestAnswer {
			return c.failed(ctx, errLarge)
		}
	}
	if err := decode(body.Bytes()); err != nil {
		return c.failed(ctx, fmt.Errorf("its answer cannot be read: %w", err))
	}
	warnings, _ := utilnet.ParseWarningHeaders(response.Header.Values("Warning")) // clients drop malformed ones too
	for _, warning := range warnings[:min(len(warnings), mostWarningsOfMember)] {
		c.warnings = append(c.warnings, plainText(warning.Text))
	}
	return nil
}

func (c *call) send(ctx context.Context, question Question) (*http.Response, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	method := http.MethodGet
	if question.Body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, "/", bytes.NewReader(question.Body))
	if err != nil {
		return nil, err
	}
	request.URL = &url.URL{Path: question.Path, RawQuery: question.Query.Encode()}
	if question.Accept != "" {
		request.Header.Set("Accept", question.Accept)
	}
	if question.Body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	return c.members.Send(c.cluster, request)
}

// failed describes an answer that did not come, or is of no use.
func (c *call) failed(ctx context.Context, err error) *Failure {
	if errors.Is(context.Cause(ctx), errSlow) {
		err = errSlow
	}
	failure := &Failure{Cluster: c.cluster, Code: http.StatusServiceUnavailable, Reason: plainText(err.Error())}
	if apierrors.IsForbidden(err) {
		failure.Code = http.StatusForbidden
	}
	return failure
}

// rejected describes an answer with an error code.
func (c *call) rejected(response *http.Response, body []byte) *Failure {
	code := response.StatusCode
	failure := &Failure{Cluster: c.cluster, Code: code, Reason: fmt.Sprintf("it answers %d %s", code, http.StatusText(code))}
	var status metav1.Status
	if json.Unmarshal(body, &status) == nil && status.Kind == "Status" {
		if status.Message != "" {
			failure.Reason = plainText(status.Message)
		}
		failure.AboutObject = status.Details != nil && status.Details.Name != ""
	} else if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/plain") {
		// An API server's errors are a Status or plain text. The 404 of a load balancer's page says nothing about the member.
		failure.Code = http.StatusServiceUnavailable
	}
	return failure
}
