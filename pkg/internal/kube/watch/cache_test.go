package watch

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/tideway-io/tideway/pkg/internal/kube/process"
)

func TestAListThatHangsShowsAsAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hang := func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		}
		c := New(Options[string]{Typed: &Typed[string]{List: hang}, OnState: func() {}})
		c.Start(t.Context(), process.System{})
		time.Sleep(6 * time.Minute)
		if synced, err := c.State(); synced || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("synced is %t, with the error %v", synced, err)
		}
	})
}
