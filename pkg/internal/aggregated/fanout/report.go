package fanout

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// These keep the headers small, and few, when hundreds of members fail.
const (
	longestText  = 300
	mostReasons  = 10
	longestNames = 2000
)

// Failure says why a member gave no answer.
type Failure struct {
	Cluster string
	// Code is the member's HTTP status, or 503 if it gave none that counts.
	Code int
	// Reason is one short line.
	Reason string
	// AboutObject tells the 404 for an object from the one for a kind that is not served.
	AboutObject bool
}

// Report collects what the caller must know beside the answer. The zero value is ready, and is for one goroutine.
type Report struct {
	failures []Failure
	// relayed are the members' own warnings.
	relayed []remark
}

// remark is one text, and the clusters that it is about.
type remark struct {
	text     string
	clusters []string
}

func withRemark(remarks []remark, text string, clusters ...string) []remark {
	i := slices.IndexFunc(remarks, func(r remark) bool { return r.text == text })
	if i < 0 {
		return append(remarks, remark{text, clusters})
	}
	remarks[i].clusters = append(remarks[i].clusters, clusters...)
	return remarks
}

// LeaveOut records that the answer lacks a member's part.
func (r *Report) LeaveOut(failure Failure) {
	r.failures = append(r.failures, failure)
}

func (r *Report) relay(cluster string, warnings []string) {
	for _, text := range warnings {
		r.relayed = withRemark(r.relayed, text, cluster)
	}
}

// WriteWarnings names every member that was left out. The first few reasons are given in full, and the others by their code.
func (r *Report) WriteWarnings(header http.Header) {
	var remarks []remark
	for _, failure := range r.failures {
		text := failure.Reason
		if len(remarks) >= mostReasons && !slices.ContainsFunc(remarks, func(r remark) bool { return r.text == text }) {
			text = shortReason(failure.Code)
		}
		remarks = withRemark(remarks, text, failure.Cluster)
	}
	for _, remark := range remarks {
		for _, names := range joinInParts(remark.clusters) {
			Warn(header, "left out "+names+": "+remark.text)
		}
	}
	for _, remark := range r.relayed[:min(len(r.relayed), mostReasons)] {
		Warn(header, Some(slices.Compact(remark.clusters))+": "+remark.text)
	}
}

func shortReason(code int) string {
	switch code {
	case http.StatusForbidden:
		return "forbidden"
	case http.StatusNotFound:
		return "the API is not served"
	}
	return "no usable answer"
}

func joinInParts(names []string) []string {
	parts := []string{names[0]}
	for _, name := range names[1:] {
		last := &parts[len(parts)-1]
		if len(*last)+len(name) > longestNames {
			parts = append(parts, name)
		} else {
			*last += ", " + name
		}
	}
	return parts
}

// Unknown returns the error for a request that needs the members that were left out, or nil if there are none. Those that do
// not serve the kind are not counted. The code is 403 if all refuse, theirs if all find the same fault with the request, and
// otherwise 503.
func (r *Report) Unknown(problem string) error {
	failures := slices.DeleteFunc(slices.Clone(r.failures), func(f Failure) bool { return f.Code == http.StatusNotFound })
	if len(failures) == 0 {
		return nil
	}
	code := failures[0].Code
	if _, known := reasons[code]; !known || slices.ContainsFunc(failures, func(f Failure) bool { return f.Code != code }) {
		code = http.StatusServiceUnavailable
	}
	var remarks []remark
	for _, failure := range failures {
		remarks = withRemark(remarks, failure.Reason, failure.Cluster)
	}
	const mostInMessage = 3
	var causes []string
	for _, remark := range remarks[:min(len(remarks), mostInMessage)] {
		causes = append(causes, Some(remark.clusters)+": "+remark.text)
	}
	if len(remarks) > mostInMessage {
		causes = append(causes, "the warnings name the others")
	}
	return Error(code, "%s (%s)", problem, strings.Join(causes, "; "))
}

var reasons = map[int]metav1.StatusReason{
	http.StatusBadRequest:         metav1.StatusReasonBadRequest,
	http.StatusForbidden:          metav1.StatusReasonForbidden,
	http.StatusNotFound:           metav1.StatusReasonNotFound,
	http.StatusMethodNotAllowed:   metav1.StatusReasonMethodNotAllowed,
	http.StatusNotAcceptable:      metav1.StatusReasonNotAcceptable,
	http.StatusConflict:           metav1.StatusReasonConflict,
	http.StatusServiceUnavailable: metav1.StatusReasonServiceUnavailable,
}

// Error returns an API error whose message is exactly the one given.
func Error(code int, format string, args ...any) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: int32(code), Reason: reasons[code], Message: fmt.Sprintf(format, args...),
	}}
}

// Some lists the first few names, and counts the others.
func Some(names []string) string {
	const most = 10
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// Warn adds a warning that kubectl prints.
func Warn(header http.Header, text string) {
	value, _ := utilnet.NewWarningHeader(299, "", strings.Map(printable, text)) // it refuses only what printable replaces
	header.Add("Warning", value)
}

// plainText makes one short line of what a member wrote.
func plainText(text string) string {
	return strings.Map(printable, fmt.Sprintf("%.*s", longestText, text))
}

func printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return ' '
}
