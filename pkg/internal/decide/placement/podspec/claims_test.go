package podspec

import (
	"strings"
	"testing"

	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

func TestClaims(t *testing.T) {
	const (
		named = "template: {spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: files}}]}}"
		own   = "volumeClaimTemplates: [{metadata: {name: data}}]"
	)
	for name, c := range map[string]struct {
		spec     string
		from, to int32
		want     string
	}{
		"a named claim":                 {named, 0, 2, "files"},
		"one that other replicas keep":  {named, 1, 2, ""},
		"a CronJob's":                   {"jobTemplate: {spec: {" + named + "}}", 0, 0, "files"},
		"each replica's":                {own, 0, 2, "data-db-0, data-db-1"},
		"many replicas'":                {own + ", ordinals: {start: 10}", 1, 5, "data-db-11 to data-db-14"},
		"an unknown number of replicas": {own, 0, 0, "data-db-*"},
		"a custom kind's":               {"nodeSets: [{" + own + "}]", 0, 1, "data-db-0"},
		"an operator's":                 {"storage: {volumeClaimTemplate: {spec: {}}}", 0, 1, "those made from its volumeClaimTemplate"},
		"an ephemeral volume":           {"template: {spec: {volumes: [{name: v, ephemeral: {volumeClaimTemplate: {metadata: {name: tmp}}}}]}}", 0, 1, ""},
	} {
		claims := ClaimsOf(build.Object("{metadata: {name: db}, spec: {" + c.spec + "}}"))
		if got := strings.Join(claims.Of(c.from, c.to), ", "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
