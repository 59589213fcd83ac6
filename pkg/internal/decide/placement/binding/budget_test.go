package binding

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	policyv1 "k8s.io/api/policy/v1"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

var webBudget = model.NewRef("policy/v1", "PodDisruptionBudget", "shop", "budget")

// minimums describes the budget's manifests, such as "a=2 b=1".
func (h *hub) minimums() string {
	var parts []string
	targets := h.plans[webBudget].Targets
	for _, cluster := range slices.Sorted(maps.Keys(targets)) {
		var budget policyv1.PodDisruptionBudget
		if err := json.Unmarshal(targets[cluster].Manifest.JSON(), &budget); err != nil {
			h.t.Fatalf("reading a manifest: %v", err)
		}
		parts = append(parts, cluster+"="+budget.Spec.MinAvailable.String())
	}
	return strings.Join(parts, " ")
}

func TestBudgetParts(t *testing.T) {
	const everywhere, byLabel = "placement: {}", "{matchLabels: {tier: front}}"
	pods := func(count int, tier string) string {
		return fmt.Sprintf("spec: {replicas: %d, template: {metadata: {labels: {tier: %s, team: shop}}}}", count, tier)
	}
	for name, c := range map[string]struct {
		selector string
		run      func(*hub)
		want     string
	}{
		"follow the shares":               {byLabel, nothing, "a=2 b=2"},
		"of a selector with no label too": {"{matchExpressions: [{key: tier, operator: Exists}]}", nothing, "a=2 b=2"},
		"every label must match":          {"{matchLabels: {team: shop, tier: back}}", nothing, "a=4 b=4"},
		"are whole if nothing runs":       {byLabel, func(h *hub) { h.scale(web, 0) }, "a=4 b=4"},
		"end when the pods' labels change": {
			byLabel, func(h *hub) { h.edit(web, "{"+pods(6, "back")+"}") }, "a=4 b=4"},
		"count all the workloads that are selected": {
			byLabel, func(h *hub) { h.policy(db, onlyIn("a", evenly)).create(db, pods(6, "front")) }, "a=3 b=1"},
		"are rounded up beside a duplicated one": {
			byLabel, func(h *hub) { h.policy(db, everywhere).create(db, pods(2, "front")) }, "a=3 b=3"},
		"protect a giver until its pods are replaced": {
			byLabel, func(h *hub) {
				h.slow.Insert("b")
				h.settle().policy(web, onlyIn("b", evenly))
			}, "a=2 b=4"},
		"leave out a Job that has finished": {
			byLabel, func(h *hub) {
				h.policy(job, inA).create(job, "spec: {parallelism: 6, template: {metadata: {labels: {tier: front}}}}").settle()
				h.edit(job, `{status: {conditions: [{type: Complete, status: "True"}]}}`)
			}, "a=2 b=2"},
		"stay with a workload that is left running": {
			byLabel, func(h *hub) {
				const preserve = "preserveResourcesOnDeletion: true, "
				h.policy(web, preserve+evenly).policy(webBudget, preserve+everywhere).settle().remove(web)
			}, "a=2 b=2"},
		"follow the members' own counts": {
			byLabel, func(h *hub) {
				h.edit(web, `{metadata: {labels: {`+retainLabel+`: "true"}}}`).settle().ownCount(web, "a", 9)
			}, "a=3 b=1"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHub(t)
			h.policy(web, evenly).create(web, pods(6, "front"))
			h.policy(webBudget, everywhere).create(webBudget, "spec: {minAvailable: 4, selector: "+c.selector+"}").settle()
			c.run(h)
			if got := h.settle().minimums(); got != c.want {
				t.Errorf("minAvailable is %s, want %s", got, c.want)
			}
		})
	}
}
