package fanout

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tideway-io/tideway/pkg/internal/aggregated/api"
)

const (
	// A page with a limit asks batchSize members at a time, for at most readAhead times the items that it has room for.
	batchSize = 32
	readAhead = 4
	// largestPage bounds what one request holds of the members' answers.
	largestPage = 128 << 20
)

var errPageTooLarge = Error(http.StatusBadRequest,
	"the members' answers are larger than %d MiB together: ask for fewer objects, by a namespace, a selector or a limit (kubectl's --chunk-size)",
	largestPage>>20)

// List is a request for a collection in several members.
type List struct {
	Members api.Members
	// Share is charged with what the members answer.
	Share *Share
	// Clusters are sorted.
	Clusters []string
	// Question has the caller's query. Its Accept must ask for JSON.
	Question Question
	// APIVersion is the one in the path.
	APIVersion string
	// NotServed is the reason with which a member that does not serve the kind is named. If empty, it simply has no items.
	NotServed string
	// Check, if set, returns an error for an item that the caller could not read. Its member is left out.
	Check func(item []byte) error
}

// Page returns the members' items in the order of the clusters, as far as the query's limit allows. It has no resourceVersion.
// Members that are left out are added to the report, on one page only. If no member answers the first page, that is an error.
func (l List) Page(ctx context.Context, report *Report) (*Page, error) {
	defer l.Share.limitWrite()
	page, err := l.readWithinShare(ctx, report)
	if !errors.Is(err, errNeedsTurn) {
		return page, err
	}
	// It begins again, so that it holds neither memory nor the members' connections while it waits.
	if err := l.Share.awaitTurn(ctx); err != nil {
		return nil, err
	}
	return l.read(ctx, report)
}

// readWithinShare leaves the report as it was if it returns errNeedsTurn.
func (l List) readWithinShare(ctx context.Context, report *Report) (*Page, error) {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	l.Members = counted{Members: l.Members, share: l.Share, end: end}
	before := Report{failures: slices.Clone(report.failures), relayed: slices.Clone(report.relayed)}
	page, err := l.read(ctx, report)
	if errors.Is(context.Cause(ctx), errNeedsTurn) {
		*report = before
		return nil, errNeedsTurn
	}
	return page, err
}

func (l List) read(ctx context.Context, report *Report) (*Page, error) {
	p := &pager{List: l, report: report, page: &Page{}, leftOut: sets.New[string]()}
	if err := p.readQuery(); err != nil {
		return nil, err
	}
	if err := p.fill(ctx); err != nil {
		return nil, err
	}
	if p.page.Kind != "" {
		return p.page, nil
	}
	if p.start.Cluster != "" {
		// The members that were left have gone or failed since the last page.
		return p.page, p.page.add(&Page{TypeMeta: p.start.Type})
	}
	if err := report.Unknown("no member gave a list"); err != nil {
		return nil, err
	}
	if len(l.Clusters) == 0 {
		return nil, Error(http.StatusServiceUnavailable, "the hub has no members to ask")
	}
	return nil, Error(http.StatusNotFound, "no member serves %s", l.Question.Path)
}

// pager makes one page.
type pager struct {
	List
	report *Report
	// limit is 0 if there is none.
	limit int
	// start is empty on the first page.
	start   position
	leftOut sets.Set[string]
	page    *Page
}

func (p *pager) readQuery() error {
	query := p.Question.Query
	if version := query.Get("resourceVersion"); version != "" && version != "0" {
		return apierrors.NewBadRequest("a resourceVersion means nothing across members: leave it out, or name a cluster")
	}
	if text := query.Get("limit"); text != "" {
		limit, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return Error(http.StatusBadRequest, "the limit %q is not a number", text)
		}
		p.limit = int(min(max(limit, 0), largestPage)) // no page has more items than bytes
	}
	if token := query.Get("continue"); token != "" {
		var err error
		if p.start, err = parseToken(token, p.Question.Path); err != nil {
			return err
		}
		p.leftOut.Insert(p.start.LeftOut...)
	}
	return nil
}

func (p *pager) fill(ctx context.Context) error {
	rest := slices.DeleteFunc(slices.Clone(p.Clusters), func(cluster string) bool {
		return cluster < p.start.Cluster || p.leftOut.Has(cluster)
	})
	if p.start.Continue != "" && !slices.Contains(rest, p.start.Cluster) {
		p.leaveOut(Failure{Cluster: p.start.Cluster, Code: http.StatusServiceUnavailable, Reason: "it can no longer be asked for the rest of its items"})
	}
	if p.limit > 0 && p.start.Cluster == "" && len(rest) > batchSize {
		rest = p.withItems(ctx, rest)
	}
	for len(rest) > 0 {
		if p.full() {
			p.endAt(rest[0], "")
			return nil
		}
		batch, share := rest, 0
		if p.limit > 0 {
			batch = rest[:min(len(rest), batchSize)]
			share = min(p.room(), max(1, readAhead*p.limit/len(batch)))
		}
		rest = rest[len(batch):]
		answers, err := p.ask(ctx, batch, share, p.start)
		if err != nil {
			return err
		}
		for _, answer := range answers {
			if err := p.take(ctx, answer); err != nil || p.page.Metadata.Continue != "" {
				return err
			}
		}
	}
	return nil
}

// withItems asks all members at once for one item, and returns those that have any. So the dead ones of a large fleet are waited
// for once, and not in every batch.
func (p *pager) withItems(ctx context.Context, clusters []string) []string {
	answers := Ask(ctx, p.Members, clusters,
		func(string) Question { return p.question(1, "") },
		func(cluster string, body []byte) (bool, error) {
			page, err := p.decode(cluster, body)
			return err == nil && (page.length() > 0 || page.Metadata.Continue != ""), err
		})
	var found []string
	for _, answer := range answers {
		switch {
		case answer.Failure != nil:
			p.leaveOut(*answer.Failure)
		case answer.Value || len(found) == 0: // the first stays in any case, to give an empty list its kind and columns
			found = append(found, answer.Cluster)
		}
	}
	return found
}

// take adds a member's items to the page, and ends the page if they do not all fit.
func (p *pager) take(ctx context.Context, answer Answer[*Page]) error {
	from := position{Cluster: answer.Cluster}
	if answer.Cluster == p.start.Cluster {
		from.Continue = p.start.Continue
	}
	// An answer cannot be cut, since only the member can make a token for the rest. One that is too long is asked for again.
	if p.limit == 0 || answer.Value.length() <= p.room() {
		from.Continue = p.add(answer)
		if from.Continue == "" {
			return nil
		}
	}
	if !p.full() {
		again, err := p.ask(ctx, []string{from.Cluster}, p.room(), from)
		if err != nil || len(again) == 0 {
			return err
		}
		from.Continue = p.add(again[0]) // whole, even if the member ignores limits
		if from.Continue == "" {
			return nil
		}
	}
	p.endAt(from.Cluster, from.Continue)
	return nil
}

// add returns the member's token for more.
func (p *pager) add(answer Answer[*Page]) string {
	if err := p.page.add(answer.Value); err != nil {
		p.leaveOut(Failure{Cluster: answer.Cluster, Code: http.StatusServiceUnavailable, Reason: plainText(err.Error())})
		return ""
	}
	p.report.relay(answer.Cluster, answer.Warnings)
	return answer.Value.Metadata.Continue
}

func (p *pager) room() int  { return max(0, p.limit-p.page.length()) }
func (p *pager) full() bool { return p.limit > 0 && p.room() == 0 }

func (p *pager) endAt(cluster, memberToken string) {
	later := slices.DeleteFunc(sets.List(p.leftOut), func(name string) bool { return name < cluster })
	next := position{Path: p.Question.Path, Type: p.page.TypeMeta, Cluster: cluster, Continue: memberToken, LeftOut: later}
	p.page.Metadata.Continue = next.token()
}

// ask returns the answers of the members that gave one. The member of from goes on from there, and the others begin.
func (p *pager) ask(ctx context.Context, clusters []string, limit int, from position) ([]Answer[*Page], error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var size atomic.Int64
	size.Store(int64(p.page.size))
	answers := Ask(ctx, p.Members, clusters,
		func(cluster string) Question {
			if cluster == from.Cluster {
				return p.question(limit, from.Continue)
			}
			return p.question(limit, "")
		},
		func(cluster string, body []byte) (*Page, error) {
			page, err := p.decode(cluster, body)
			if err == nil && size.Add(int64(page.size)) > largestPage {
				cancel(errPageTooLarge)
				return nil, errPageTooLarge
			}
			return page, err
		})
	if errors.Is(context.Cause(ctx), errPageTooLarge) {
		return nil, errPageTooLarge
	}
	var given []Answer[*Page]
	for _, answer := range answers {
		if answer.Failure == nil {
			given = append(given, answer)
			continue
		}
		if answer.Cluster == from.Cluster && from.Continue != "" {
			if err := tokenError(*answer.Failure); err != nil {
				return nil, err
			}
		}
		p.leaveOut(*answer.Failure)
	}
	return given, ctx.Err()
}

// tokenError returns an error if a member has rejected its own continue token.
func tokenError(failure Failure) error {
	switch failure.Code {
	case http.StatusGone:
		return apierrors.NewResourceExpired("the continue token has expired in " + failure.Cluster + ": list again from the start")
	case http.StatusBadRequest:
		return Error(http.StatusBadRequest, "%s: %s", failure.Cluster, failure.Reason)
	}
	return nil
}

func (p *pager) leaveOut(failure Failure) {
	if failure.Code == http.StatusNotFound {
		if p.NotServed == "" {
			return
		}
		failure.Reason = p.NotServed
	}
	p.leftOut.Insert(failure.Cluster)
	p.report.LeaveOut(failure)
}

func (p *pager) question(limit int, memberToken string) Question {
	question := p.Question
	question.Query = url.Values{}
	maps.Copy(question.Query, p.Question.Query)
	// With resourceVersion=0 a member may ignore the limit.
	for _, name := range []string{"limit", "continue", "resourceVersion", "resourceVersionMatch"} {
		question.Query.Del(name)
	}
	if limit > 0 {
		question.Query.Set("limit", strconv.Itoa(limit))
	}
	if memberToken != "" {
		question.Query.Set("continue", memberToken)
	}
	return question
}

func (p *pager) decode(cluster string, body []byte) (*Page, error) {
	page, err := decodePage(cluster, p.APIVersion, body)
	if err != nil || p.Check == nil {
		return page, err
	}
	for _, item := range page.Items {
		if err := p.Check(item); err != nil {
			return nil, err
		}
	}
	return page, nil
}
