package setup

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
)

func TestNodeAddress(t *testing.T) {
	node := func(ready corev1.ConditionStatus, kind corev1.NodeAddressType, address string) corev1.Node {
		return corev1.Node{Status: corev1.NodeStatus{
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}},
			Addresses:  []corev1.NodeAddress{{Type: corev1.NodeHostName, Address: "node"}, {Type: kind, Address: address}},
		}}
	}
	inner, outer := node(corev1.ConditionTrue, corev1.NodeInternalIP, "10.0.0.1"), node(corev1.ConditionTrue, corev1.NodeExternalIP, "192.0.2.1")
	silent := node(corev1.ConditionUnknown, corev1.NodeExternalIP, "192.0.2.2")
	for name, c := range map[string]struct {
		nodes []corev1.Node
		want  []string
	}{
		"an external address beats an internal one": {[]corev1.Node{inner, outer}, []string{"192.0.2.1"}},
		"a silent node is passed over":              {[]corev1.Node{silent, inner}, []string{"10.0.0.1"}},
		"no node is Ready":                          {[]corev1.Node{silent}, nil},
	} {
		if diff := cmp.Diff(c.want, nodeAddress(c.nodes)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
