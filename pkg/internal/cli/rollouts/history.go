package rollouts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rolloutv1alpha1 "github.com/tideway-io/tideway/apis/rollout/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/revision"
)

// History is a workload's revisions, oldest first.
type History struct {
	Revisions []rolloutv1alpha1.RevisionStatus `json:"revisions"`
}

// History has only one revision if its number is given.
func (w *Workload) History(ctx context.Context, number int64) (History, error) {
	s, _, err := w.readCurrent(ctx)
	if err != nil {
		return History{}, err
	}
	if number == 0 {
		return History{s.object.Status.Revisions}, nil
	}
	one, err := w.findRevision(s.object.Status, strconv.FormatInt(number, 10))
	return History{[]rolloutv1alpha1.RevisionStatus{one}}, err
}

// Print writes a table.
func (h History) Print(out io.Writer) error {
	rows := [][]string{{"NUMBER", "REVISION", "SINCE", "OUTCOME", "KEPT", "IMAGES", "CHANGES"}}
	for _, r := range h.Revisions {
		kept := "yes"
		if r.Secret == "" {
			kept = "no"
		}
		rows = append(rows, []string{
			strconv.FormatInt(r.Number, 10), r.Name, r.Time.UTC().Format(time.RFC3339), string(r.Outcome), kept,
			cmp.Or(strings.Join(r.Images, ", "), "-"), cmp.Or(strings.Join(r.Changes, ", "), "-"),
		})
	}
	return writeLines(out, align(rows))
}

// findRevision takes a name or a number.
func (w *Workload) findRevision(status rolloutv1alpha1.StagedRolloutStatus, given string) (rolloutv1alpha1.RevisionStatus, error) {
	for _, r := range status.Revisions {
		if r.Name == given || strconv.FormatInt(r.Number, 10) == given {
			return r, nil
		}
	}
	return rolloutv1alpha1.RevisionStatus{}, refuse("%s has no revision %q; see '%s'", w.ref, given, w.command("history"))
}

// lastGood is the revision to compare the hub's with, or to return to: the stable one during a rollout, and otherwise the last
// that was stable before it and has not been undone.
func lastGood(status rolloutv1alpha1.StagedRolloutStatus) (_ rolloutv1alpha1.RevisionStatus, found bool) {
	if status.Candidate != "" {
		return revisionNamed(status, status.Stable), status.Stable != "" && status.Stable != status.Candidate
	}
	for _, r := range slices.Backward(status.Revisions) {
		if r.Outcome == rolloutv1alpha1.OutcomeSuperseded {
			return r, true
		}
	}
	return rolloutv1alpha1.RevisionStatus{}, false
}

// unreadError says why a revision's content cannot be had, though nothing has failed.
type unreadError struct{ error }

// readRevision returns an unreadError if the user may not, or the content is gone.
func (w *Workload) readRevision(ctx context.Context, r rolloutv1alpha1.RevisionStatus) (*revision.Content, error) {
	gone := unreadError{fmt.Errorf("the content of revision %s is no longer kept", r.Name)}
	if r.Secret == "" {
		return nil, gone
	}
	// The name is not taken from the status, so that whoever may write that cannot point at another workload's revision.
	var secret corev1.Secret
	err := w.client.Get(ctx, client.ObjectKey{Namespace: revision.Namespace, Name: revision.SecretName(w.ref, r.Name)}, &secret)
	switch {
	case apierrors.IsForbidden(err):
		return nil, unreadError{errors.New("you may not read the Secrets in " + revision.Namespace + ", which hold the revisions")}
	case apierrors.IsNotFound(err):
		return nil, gone
	case err != nil:
		return nil, fmt.Errorf("reading revision %s: %w", r.Name, err)
	}
	content, err := revision.Decode(secret.Data[revision.SecretKey])
	if err != nil {
		return nil, unreadError{fmt.Errorf("revision %s cannot be read: %w", r.Name, err)}
	}
	return content, nil
}
