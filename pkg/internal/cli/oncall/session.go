// Package oncall has what tidectl pin, unpin, freeze and thaw do, and what tidectl scale warns of.
package oncall

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/replicas"
	"github.com/tideway-io/tideway/pkg/internal/decide/scaling/windows"
	"github.com/tideway-io/tideway/pkg/internal/kube/lookup"
	"github.com/tideway-io/tideway/pkg/internal/model/scheme"
	"github.com/tideway-io/tideway/pkg/internal/model/terminal"
)

const (
	pollEvery = 200 * time.Millisecond
	// longestReason is the schemas' limit.
	longestReason = 256
	// suffixLength is that of the random end of a name.
	suffixLength = 5
)

// Clock is how a command waits for Tideway.
type Clock interface {
	Now() time.Time
	// Sleep returns the context's error if that ends first.
	Sleep(context.Context, time.Duration) error
}

// Options say where a command acts.
type Options struct {
	Config *rest.Config
	// Namespace is empty for a freeze or a thaw of the fleet.
	Namespace string
	// Timeout bounds each wait for Tideway.
	Timeout time.Duration
	Clock   Clock
	Out     io.Writer
}

// Session runs commands against a hub or a standalone cluster.
type Session struct {
	Options
	client client.Client
}

// Connect sends nothing.
func Connect(options Options) (Session, error) {
	options.Config = lookup.Interactive(options.Config)
	c, err := client.New(options.Config, client.Options{Scheme: scheme.New(), FieldOwner: "tidectl"})
	return Session{Options: options, client: c}, err
}

// Term is how long a pin or a freeze lasts, and why.
type Term struct {
	Length time.Duration
	Reason string
}

// ParseTerm takes the values of --for and --reason. what is "pin" or "freeze".
func ParseTerm(what, length, reason string) (Term, error) {
	if length == "" {
		return Term{}, fmt.Errorf("a %s needs an end; say how long it lasts, as in --for 2h", what)
	}
	duration, err := windows.ParseDuration(length)
	switch {
	case err != nil:
		return Term{}, fmt.Errorf("--for: %w", err)
	case duration < time.Second:
		return Term{}, fmt.Errorf("--for is %s, and a %s lasts at least 1s; to end one, use tidectl %s", length, what, map[string]string{"pin": "unpin", "freeze": "thaw"}[what])
	case utf8.RuneCountInString(reason) > longestReason:
		return Term{}, fmt.Errorf("--reason has %d characters, and may have %d", utf8.RuneCountInString(reason), longestReason)
	}
	return Term{Length: duration, Reason: reason}, nil
}

func (s Session) endOf(term Term) metav1.Time {
	return metav1.NewTime(replicas.Deadline(s.Clock.Now().Add(term.Length)))
}

// say prints one line, which may quote other people's text.
func (s Session) say(format string, args ...any) {
	fmt.Fprintln(s.Out, terminal.Plain(fmt.Sprintf(format, args...)))
}

// await asks until the answer is true, and returns false if the Timeout passes first.
func (s Session) await(ctx context.Context, done func() (bool, error)) (bool, error) {
	deadline := s.Clock.Now().Add(s.Timeout)
	for {
		if isDone, err := done(); isDone || err != nil {
			return isDone, err
		}
		if !s.Clock.Now().Before(deadline) {
			return false, nil
		}
		if err := s.Clock.Sleep(ctx, pollEvery); err != nil {
			return false, err
		}
	}
}

// readyOf returns nil until Tideway has judged the object's latest edit.
func readyOf(object metav1.Object, conditions []metav1.Condition) *metav1.Condition {
	ready := meta.FindStatusCondition(conditions, scalingv1alpha1.ConditionReady)
	if ready == nil || ready.ObservedGeneration != object.GetGeneration() {
		return nil
	}
	return ready
}

var errNoKinds = errors.New("this API server has no pins and freezes; check the kubeconfig, or upgrade Tideway there")

// failure says what was being done, unless the kinds are missing altogether.
func failure(doing string, err error) error {
	if meta.IsNoMatchError(err) {
		return errNoKinds
	}
	return fmt.Errorf("%s: %w", doing, err)
}

// unanswered is for an object that was stored, and that Tideway has not judged.
func (s Session) unanswered(title string, until metav1.Time) error {
	return fmt.Errorf("%s is stored, but Tideway has not taken it up within %s, so it may not be in effect. It acts as soon as Tideway runs, until %s; tidectl doctor checks that",
		title, s.Timeout, replicas.Stamp(until.Time))
}

// printYAML writes an object as one would commit it.
func (s Session) printYAML(object runtime.Object) error {
	text, err := yaml.Marshal(object)
	if err != nil {
		return err
	}
	_, err = s.Out.Write(text)
	return err
}
