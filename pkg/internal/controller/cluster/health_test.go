package cluster

import (
	"errors"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/tideway-io/tideway/apis/cluster/v1alpha1"
)

// Each character is ten seconds: + is healthy, - is not, and ! is the first good answer to new credentials.
func TestReadyFollowsOnlyLastingChanges(t *testing.T) {
	for seen, want := range map[string]string{
		"+":          "+",
		"-":          "-",
		"+----":      "++++-",
		"+---+---+":  "+++++++++",
		"-++++":      "----+",
		"+-----++++": "++++-----+",
		"--!":        "--+",
	} {
		var d readyDebouncer
		var stored *metav1.Condition
		var got string
		for i, mark := range seen {
			condition := ready()
			if mark == '-' {
				condition = notReady(clusterv1alpha1.ReasonClusterNotReachable, errors.New("refused"))
			}
			verdict, _ := d.next(stored, condition, mark == '!', time.Unix(int64(1+10*i), 0))
			stored = &verdict
			got += map[metav1.ConditionStatus]string{metav1.ConditionTrue: "+", metav1.ConditionFalse: "-"}[verdict.Status]
		}
		if got != want {
			t.Errorf("seeing %s gave %s, want %s", seen, got, want)
		}
	}
}
