package windows

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scalingv1alpha1 "github.com/tideway-io/tideway/apis/scaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model"
)

// ReadyTimeout is how long a level that is only partly ready holds back those above it.
const ReadyTimeout = 10 * time.Minute

// SetSince gives each of the next levels the time at which its bounds last changed.
func SetSince(before, next []scalingv1alpha1.LevelStatus, now time.Time) {
	for i := range next {
		next[i].Since = &metav1.Time{Time: wholeSecond(now)}
		was := findLevel(before, next[i].Cluster, next[i].Level)
		if was != nil && was.Since != nil && equality.Semantic.DeepEqual(was.Bounds, next[i].Bounds) {
			next[i].Since = was.Since
		}
	}
}

// TimeOut takes a level to have grown once its bounds are ReadyTimeout old and each of its targets has a ready pod. So one
// pod that cannot start does not keep the higher levels asleep, and they still never start without what they depend on.
func TimeOut(plan *Plan, cluster string, level int32, progress Progress, now time.Time) Progress {
	stored := findLevel(plan.Status.Levels, cluster, level)
	if stored != nil && stored.Since != nil && now.Sub(stored.Since.Time) >= ReadyTimeout && !progress.Down {
		progress.Growing = model.Wait{}
	}
	return progress
}

func findLevel(levels []scalingv1alpha1.LevelStatus, cluster string, level int32) *scalingv1alpha1.LevelStatus {
	i := slices.IndexFunc(levels, func(l scalingv1alpha1.LevelStatus) bool { return l.Cluster == cluster && l.Level == level })
	if i < 0 {
		return nil
	}
	return &levels[i]
}
