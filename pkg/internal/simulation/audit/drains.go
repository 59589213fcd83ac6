package audit

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// drainSettings are what a StatefulSet asks for before a pod goes.
type drainSettings struct {
	// delay is how long before that the pod must have been called at delayPath.
	delay     time.Duration
	delayPath string
	// hookPath is where the call at the last moment goes, if there is one.
	hookPath string
}

func drainOf(set *unstructured.Unstructured) drainSettings {
	var settings drainSettings
	if annotation(set, "tideway.io/drain-timeout") != "" {
		return settings
	}
	address, err := url.Parse(annotation(set, "grafana.com/rollout-prepare-delayed-downscale-url"))
	if err == nil && address.Path != "" {
		settings.delay, _ = time.ParseDuration(annotation(set, "grafana.com/rollout-delayed-downscale")) // one in days is not judged
		settings.delayPath = address.Path
	}
	if label(set, "grafana.com/prepare-downscale") == "true" {
		settings.hookPath = "/" + strings.TrimPrefix(annotation(set, "grafana.com/prepare-downscale-http-path"), "/")
	}
	return settings
}

// atMost returns what both settings ask for.
func (s drainSettings) atMost(other drainSettings) drainSettings {
	s.delay = min(s.delay, other.delay)
	if s.delayPath != other.delayPath {
		s.delay = 0
	}
	if s.hookPath != other.hookPath {
		s.hookPath = ""
	}
	return s
}

type podKey struct{ cluster, namespace, name string }

// pod is what is known of one name. A pod may be replaced between its last call and its removal, which Tideway cannot help.
type pod struct {
	uid types.UID
	// prepared has, by path, when the pod that was last called there began to prepare.
	prepared map[string]preparation
}

type preparation struct {
	pod   types.UID
	since time.Time
}

func (a *Auditor) seePod(change Change) {
	k := podKey{change.Cluster, change.object().GetNamespace(), change.object().GetName()}
	if a.pods[k] == nil {
		a.pods[k] = &pod{prepared: map[string]preparation{}}
	}
	a.pods[k].uid = ""
	if change.New != nil {
		a.pods[k].uid = change.New.GetUID()
	}
}

// SeeCall takes a call that a pod has accepted.
func (a *Auditor) SeeCall(cluster, namespace, name, method, path string) {
	p := a.pods[podKey{cluster, namespace, name}]
	switch {
	case p == nil:
	case method == http.MethodDelete:
		delete(p.prepared, path)
	case method == http.MethodPost && p.prepared[path].pod != p.uid:
		p.prepared[path] = preparation{p.uid, a.clock.Now()}
	}
}

// checkDrained judges a write that may remove pods of a StatefulSet.
func (a *Auditor) checkDrained(t *template, change Change) {
	keep := replicasOf(change.New)
	if !isLive(change.New) {
		keep = 0
	}
	owed := t.recent.drain.atMost(drainOf(change.Old))
	// A Watchdog's hold waits for no drain, and nor do the deletion of the template and a failover that is to purge directly.
	purged := !a.standalone && change.deletes() && t.recent.purgesDirectly && t.copies[change.Cluster].evicted
	exempt := change.Actor != Tideway || t.recent.replaced || !isLive(t.object) || t.watched && keep == 0 || purged

	first := numberOf(field(change.Old, "spec", "ordinals", "start"))
	for ordinal := keep; ordinal < replicasOf(change.Old); ordinal++ {
		name := fmt.Sprint(t.name, "-", first+ordinal)
		p := a.pods[podKey{change.Cluster, t.namespace, name}]
		if p == nil || p.uid == "" || exempt {
			continue
		}
		if owed.delay > 0 {
			began, called := p.prepared[owed.delayPath]
			// A pod tells the time in whole seconds.
			waited := a.clock.Since(began.since) + time.Second
			a.check(PodIsDrained, called && waited >= owed.delay, "pod %s goes in %s; it was called: %t, at %s, and the delay is %s",
				name, change.Cluster, called, began.since.Format(time.TimeOnly), owed.delay)
		}
		if owed.hookPath != "" {
			_, called := p.prepared[owed.hookPath]
			a.check(PodIsDrained, called, "pod %s goes in %s without its call at the last moment", name, change.Cluster)
		}
		for path, began := range p.prepared {
			if began.pod != p.uid {
				delete(p.prepared, path)
			}
		}
	}
}
