package binding

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestOnlyTheOldestRecordsPastTheLimitGo(t *testing.T) {
	record := func(name string, created int64) corev1.ConfigMap {
		return corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.Unix(created, 0)}}
	}
	for most, want := range map[int][]string{4: nil, 3: nil, 2: {"old"}, 1: {"old", "middle"}} {
		var names []string
		for _, stored := range oldestPast(most, []corev1.ConfigMap{record("new", 3), record("old", 1), record("middle", 2)}) {
			names = append(names, stored.Name)
		}
		if diff := cmp.Diff(want, names); diff != "" {
			t.Errorf("with room for %d: %s", most, diff)
		}
	}
}
