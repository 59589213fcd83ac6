package rollouts

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/interpreter"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/override"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/revision"
	"github.com/tideway-io/tideway/pkg/internal/model/build"
)

// withSecrets has a word wherever a Secret's data can be.
func withSecrets(word string) *revision.Content {
	fill := strings.NewReplacer("WORD", word).Replace
	secret := build.Object(fill(`{apiVersion: v1, kind: Secret, data: {edited: WORD, kept: classified}, metadata: {name: keys, annotations: {
		kubectl.kubernetes.io/last-applied-configuration: WORD, kapp.k14s.io/original: WORD}}}`))
	forSecrets := new(build.YAML[override.Policy](fill(`{metadata: {name: keys}, spec: {resourceSelectors: [{apiVersion: v1, kind: Secret}], overrideRules: [{overriders: {
		plaintext: [{path: /data, operator: replace, value: {whole: WORD}}], fieldOverrider: [{fieldPath: /data/file, yaml: [{subPath: /a, operator: add, value: WORD}]}]}}]}}`)))
	forAll := new(build.YAML[override.Policy](fill(`{metadata: {name: all}, spec: {overriders: {plaintext: [{path: /data/key, operator: add, value: WORD}]}}}`)))
	return &revision.Content{
		Workload:     revision.Object{Template: build.Object("{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}"), Overrides: []*override.Policy{forAll}},
		Dependencies: []revision.Object{{Template: secret, Overrides: []*override.Policy{forSecrets}}},
	}
}

func TestADiffShowsWhichKeysOfASecretChangedAndNoValue(t *testing.T) {
	bare := &revision.Content{Workload: revision.Object{Template: withSecrets("").Workload.Template}}
	for name, c := range map[string]struct {
		before, after *revision.Content
		want          []string
	}{
		"edited":  {withSecrets("classified-1"), withSecrets("classified-2"), []string{"edited:", "kapp.k14s.io/original:", "value:", "value:", "whole:"}},
		"added":   {bare, withSecrets("classified-1"), nil},
		"removed": {withSecrets("classified-1"), bare, nil},
	} {
		diffs, err := compare(c.before, c.after, interpreter.Rules{}, "a", "b")
		if err != nil || len(diffs) != 3 {
			t.Fatalf("%s: the diffs are %v (error: %v)", name, diffs, err)
		}
		var changed []string
		for _, d := range diffs {
			if strings.Contains(d.Diff, "classified") {
				t.Errorf("%s: a value is shown:\n%s", name, d.Diff)
			}
			for line := range strings.Lines(d.Diff) {
				if strings.Contains(line, hiddenChanged) {
					changed = append(changed, strings.Fields(line)[1])
				}
			}
		}
		if diff := cmp.Diff(c.want, changed); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
