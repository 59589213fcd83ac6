package fanout

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"

	"github.com/tideway-io/tideway/pkg/internal/aggregated/api"
)

const (
	// A list may read smallList bytes from the members, while all such lists together hold at most allSmallLists.
	smallList     = 8 << 20
	allSmallLists = 64 << 20
	// Any other list needs a turn. A user has one at most, so that one who reads slowly holds up nobody else.
	turns       = 2
	longestWait = 30 * time.Second
	// longestWrite is how long a caller may take to read a page. An API server gives a list as long.
	longestWrite = time.Minute
)

var (
	errNeedsTurn = errors.New("the list must wait for its turn")
	errBusy      = apierrors.NewTooManyRequests(
		"the hub is busy with other large lists of all members: try again, or ask for fewer objects, by a namespace, a selector or a limit", 1)
)

// Budget bounds what all lists of a process hold of the members' answers, since the controllers share its memory. It is safe for
// concurrent use.
type Budget struct {
	mu sync.Mutex
	// small is the bytes that the lists without a turn hold.
	small int
	// users are those who have a turn. turnEnded is closed and replaced whenever one leaves.
	users     sets.Set[string]
	turnEnded chan struct{}
}

// NewBudget returns one of which nothing is used.
func NewBudget() *Budget { return &Budget{users: sets.New[string](), turnEnded: make(chan struct{})} }

// Share is one request's part of a Budget.
type Share struct {
	budget *Budget
	user   string
	answer *http.ResponseController

	// The budget's mutex guards these.
	small   int
	hasTurn bool
}

// Share returns an empty share. Release it once the answer is written.
func (b *Budget) Share(w http.ResponseWriter, r *http.Request) *Share {
	share := &Share{budget: b, answer: http.NewResponseController(w)}
	if caller, known := apirequest.UserFrom(r.Context()); known {
		share.user = caller.GetName()
	}
	return share
}

// Release gives back all that the share has.
func (s *Share) Release() {
	b := s.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	s.releaseSmall()
	if s.hasTurn {
		s.hasTurn = false
		b.users.Delete(s.user)
		close(b.turnEnded)
		b.turnEnded = make(chan struct{})
	}
}

// grow says whether the request may hold so many more bytes.
func (s *Share) grow(bytes int) bool {
	b := s.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if s.hasTurn {
		return true
	}
	if s.small+bytes > smallList || b.small+bytes > allSmallLists {
		return s.takeTurn()
	}
	s.small += bytes
	b.small += bytes
	return true
}

// awaitTurn is for a request that has dropped all that it had read.
func (s *Share) awaitTurn(ctx context.Context) error {
	s.Release()
	timeout := time.After(longestWait)
	for {
		s.budget.mu.Lock()
		taken, turnEnded := s.takeTurn(), s.budget.turnEnded
		s.budget.mu.Unlock()
		if taken {
			return nil
		}
		select {
		case <-turnEnded:
		case <-timeout:
			return errBusy
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// takeTurn needs the budget's mutex.
func (s *Share) takeTurn() bool {
	b := s.budget
	if b.users.Len() == turns || b.users.Has(s.user) {
		return false
	}
	b.users.Insert(s.user)
	s.hasTurn = true
	s.releaseSmall()
	return true
}

// releaseSmall needs the budget's mutex.
func (s *Share) releaseSmall() {
	s.budget.small -= s.small
	s.small = 0
}

// limitWrite keeps a caller who stops reading from holding the share for ever.
func (s *Share) limitWrite() {
	_ = s.answer.SetWriteDeadline(time.Now().Add(longestWrite)) // it fails only if the caller has gone
}

// counted is members whose answers count against a share. It ends the list when that cannot grow.
type counted struct {
	api.Members
	share *Share
	end   context.CancelCauseFunc
}

func (c counted) Send(cluster string, request *http.Request) (*http.Response, error) {
	response, err := c.Members.Send(cluster, request)
	if err == nil {
		response.Body = countedBody{ReadCloser: response.Body, of: c}
	}
	return response, err
}

type countedBody struct {
	io.ReadCloser
	of counted
}

func (b countedBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	if !b.of.share.grow(n) {
		b.of.end(errNeedsTurn)
		return 0, errNeedsTurn
	}
	return n, err
}
