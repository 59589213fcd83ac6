package taints

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestEdit(t *testing.T) {
	before := []corev1.Taint{{Key: "a", Value: "1", Effect: corev1.TaintEffectNoSchedule}, {Key: "a", Effect: corev1.TaintEffectNoExecute}}
	for name, c := range map[string]struct {
		edit           Edit
		change         string
		want, mentions string
	}{
		"adds":                       {change: "example.com/b=2:NoExecute", want: "a=1:NoSchedule a:NoExecute example.com/b=2:NoExecute"},
		"repeats without change":     {change: "a=1:NoSchedule", want: "a=1:NoSchedule a:NoExecute"},
		"keeps a value":              {change: "a=2:NoSchedule", mentions: "--overwrite"},
		"overwrites":                 {edit: Edit{Overwrite: true}, change: "a=2:NoSchedule", want: "a=2:NoSchedule a:NoExecute"},
		"removes one effect":         {change: "a:NoSchedule-", want: "a:NoExecute"},
		"removes every effect":       {change: "a-"},
		"misses a taint":             {change: "b-", mentions: "no taint b"},
		"is lenient":                 {edit: Edit{Lenient: true}, change: "b-", want: "a=1:NoSchedule a:NoExecute"},
		"needs an effect":            {change: "b=1", mentions: "NoSchedule or"},
		"knows the effects":          {change: "b:PreferNoSchedule", mentions: "NoSchedule or"},
		"needs a key":                {change: "=1:NoSchedule", mentions: "is no taint"},
		"leaves the hub's own to it": {change: "cluster.karmada.io/not-ready:NoSchedule-", mentions: "the hub sets"},
	} {
		var after []corev1.Taint
		change, err := Parse(c.change)
		if c.edit.Changes = []Change{change}; err == nil {
			after, err = c.edit.apply(before)
		}
		var got []string
		for _, taint := range after {
			got = append(got, taint.ToString())
		}
		if strings.Join(got, " ") != c.want || (err != nil) != (c.mentions != "") || err != nil && !strings.Contains(err.Error(), c.mentions) {
			t.Errorf("%s: got %v (error: %v)", name, got, err)
		}
	}
}
