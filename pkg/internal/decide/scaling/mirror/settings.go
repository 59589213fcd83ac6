// Package mirror decides what the labels and annotations of Grafana's rollout-operator mean for a workload: whose count
// it follows, and what a change waits for. It is pure.
package mirror

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	prommodel "github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

// The labels.
const (
	GroupLabel       = "rollout-group"
	SpacingLabel     = "grafana.com/min-time-between-zones-downscale"
	HookLabel        = "grafana.com/prepare-downscale"
	NoDownscaleLabel = "grafana.com/no-downscale"
)

// The annotations.
const (
	NameAnnotation          = "grafana.com/rollout-mirror-replicas-from-resource-name"
	KindAnnotation          = "grafana.com/rollout-mirror-replicas-from-resource-kind"
	APIVersionAnnotation    = "grafana.com/rollout-mirror-replicas-from-resource-api-version"
	WriteBackAnnotation     = "grafana.com/rollout-mirror-replicas-from-resource-write-back"
	DelayAnnotation         = "grafana.com/rollout-delayed-downscale"
	URLAnnotation           = "grafana.com/rollout-prepare-delayed-downscale-url"
	LeaderAnnotation        = "grafana.com/rollout-downscale-leader"
	LeaderReadyAnnotation   = "grafana.com/rollout-upscale-only-when-leader-ready"
	ForceAnnotation         = "grafana.com/rollout-force-replicas"
	HookPathAnnotation      = "grafana.com/prepare-downscale-http-path"
	HookPortAnnotation      = "grafana.com/prepare-downscale-http-port"
	LastDownscaleAnnotation = "grafana.com/last-downscale"
	// GiveUpAnnotation is our own: how long a departing pod may fail to answer before it goes undrained.
	GiveUpAnnotation = "tideway.io/drain-timeout"
)

// The kinds that can be in a group. Only a StatefulSet says which pods will go, so only its pods can be called.
var (
	StatefulSet = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	Deployment  = schema.GroupKind{Group: "apps", Kind: "Deployment"}
)

// HubAnnotations are kept from the members' copies, so that a rollout-operator there does not size them too. It must
// not be modified.
var HubAnnotations = []string{
	NameAnnotation, KindAnnotation, APIVersionAnnotation, WriteBackAnnotation, LeaderAnnotation, ForceAnnotation, LastDownscaleAnnotation,
}

// Settings are what a workload asks for. The zero value asks for nothing.
type Settings struct {
	Group string
	// Follows is the object whose count is taken, or nil. It is a zone's leader if Leader is true, or else is mirrored.
	Follows *model.Ref
	Leader  bool
	// WriteBack is for a mirror, and AwaitLeader for a follower.
	WriteBack, AwaitLeader bool
	Force                  *int32

	// Drain and Hook are nil unless pods are to be called.
	Drain, Hook   *Address
	Delay, GiveUp time.Duration
	Spacing       time.Duration
	NoDownscale   bool

	// Faults are mistakes that forbid every decrease, because a drain or a pause could be skipped.
	Faults []string
	// BrokenHook is true if one of them keeps a StatefulSet's last-moment call from being made.
	BrokenHook bool
	// Remarks name what has no effect.
	Remarks []string
}

// Gated is true if a change of the count may have to wait.
func (s Settings) Gated() bool {
	return s.Group != "" || s.Drain != nil || s.Hook != nil || s.NoDownscale || len(s.Faults) > 0
}

// holdGiveUp is how long a hold waits for a pod that does not answer, as one may not in the very outage that the hold is for.
const holdGiveUp = 10 * time.Second

// ForHold returns the gates that a Watchdog's hold passes. It must act within seconds, so it waits for no drain and no
// other zone. What admission asks of every decrease remains: the label no-downscale, and the last-moment call.
func (s Settings) ForHold() Settings {
	hold := Settings{Hook: s.Hook, GiveUp: cmp.Or(s.GiveUp, holdGiveUp), NoDownscale: s.NoDownscale, BrokenHook: s.BrokenHook}
	if s.BrokenHook {
		hold.Faults = s.Faults
	}
	return hold
}

type parser struct {
	Settings
	ref                 model.Ref
	labels, annotations map[string]string
}

// Read never fails: what is wrong ends up in Faults or Remarks.
func Read(workload *unstructured.Unstructured) Settings {
	p := parser{ref: model.RefOf(workload), labels: workload.GetLabels(), annotations: workload.GetAnnotations()}
	if p.ref.GroupKind == StatefulSet || p.ref.GroupKind == Deployment {
		p.Group = p.labels[GroupLabel]
	}
	p.NoDownscale = p.labels[NoDownscaleLabel] == "true"
	p.readSource()
	p.readDrain()
	p.readHook()
	if text, set := p.annotations[GiveUpAnnotation]; set {
		p.GiveUp = p.duration(GiveUpAnnotation, text)
	}
	var err error
	if p.Spacing, err = spacingOf(p.labels); err != nil && p.Group != "" {
		p.fault("label "+SpacingLabel, err)
	}
	return p.Settings
}

func (p *parser) fault(key string, err error) {
	p.Faults = append(p.Faults, fmt.Sprintf("%s: %v; no replica is removed until that is mended", key, err))
}

func (p *parser) remark(key, text string) {
	p.Remarks = append(p.Remarks, "annotation "+key+" has no effect: "+text)
}

func (p *parser) readSource() {
	name, kind, leader := p.annotations[NameAnnotation], p.annotations[KindAnnotation], p.annotations[LeaderAnnotation]
	mirrors := name != "" && kind != ""
	if !mirrors && name != "" {
		p.remark(NameAnnotation, "it needs "+KindAnnotation)
	} else if !mirrors && kind != "" {
		p.remark(KindAnnotation, "it needs "+NameAnnotation)
	}
	const ungrouped = "it needs a StatefulSet or a Deployment with the label " + GroupLabel
	switch {
	case mirrors && p.Group == "":
		p.remark(NameAnnotation, ungrouped)
	case leader != "" && p.Group == "":
		p.remark(LeaderAnnotation, ungrouped)
	case mirrors:
		p.Follows, p.WriteBack = new(model.NewRef(p.annotations[APIVersionAnnotation], kind, p.ref.Namespace, name)), true
		if text, set := p.annotations[WriteBackAnnotation]; set {
			var err error
			if p.WriteBack, err = strconv.ParseBool(text); err != nil {
				p.Remarks = append(p.Remarks, fmt.Sprintf("annotation %s: %.40q counts as false", WriteBackAnnotation, text))
			}
		}
		if leader != "" {
			p.remark(LeaderAnnotation, "the workload mirrors "+kind+" "+name)
		}
	case leader != "":
		p.Follows = &model.Ref{GroupKind: p.ref.GroupKind, Namespace: p.ref.Namespace, Name: leader}
		p.Leader, p.AwaitLeader = true, p.annotations[LeaderReadyAnnotation] == "true"
	}

	text, forced := p.annotations[ForceAnnotation]
	switch count, err := strconv.ParseInt(text, 10, 32); {
	case !forced:
	case err != nil || count < 0:
		p.remark(ForceAnnotation, fmt.Sprintf("%.40q is no count", text))
	case p.Follows == nil:
		p.remark(ForceAnnotation, "the workload neither mirrors nor follows")
	default:
		p.Force = new(int32(count))
	}
}

var errNoOrdinals = errors.New("only a StatefulSet's pods can be called, since no other kind says which will go")

func (p *parser) readDrain() {
	delay, delayed := p.annotations[DelayAnnotation]
	text, addressed := p.annotations[URLAnnotation]
	if !delayed && !addressed {
		return
	}
	faults := len(p.Faults)
	if !delayed {
		p.fault("annotation "+DelayAnnotation, errors.New("it is missing; set it, to 0s for no drain, or remove "+URLAnnotation))
	} else if p.Delay = p.duration(DelayAnnotation, delay); p.Delay == 0 && len(p.Faults) == faults {
		return
	}
	address, err := parseURL(text)
	if !addressed {
		err = errors.New("it is missing; set it, or remove " + DelayAnnotation)
	}
	if p.ref.GroupKind != StatefulSet {
		err = errNoOrdinals
	}
	if err != nil {
		p.fault("annotation "+URLAnnotation, err)
		return
	}
	p.Drain = &address
}

func (p *parser) duration(key, text string) time.Duration {
	value, err := prommodel.ParseDuration(text)
	if err != nil {
		p.fault("annotation "+key, fmt.Errorf("%.40q is no duration such as 90m or 1d6h, in whole numbers", text))
	}
	return time.Duration(value)
}

func (p *parser) readHook() {
	if p.labels[HookLabel] != "true" {
		return
	}
	address := Address{Scheme: "http", Path: "/" + strings.TrimPrefix(p.annotations[HookPathAnnotation], "/")}
	address.Path, address.Query, _ = strings.Cut(address.Path, "?")
	var err error
	switch address.Port, err = parsePort(p.annotations[HookPortAnnotation]); {
	case p.ref.GroupKind != StatefulSet:
		p.fault("label "+HookLabel, errNoOrdinals)
	case err != nil:
		p.fault("annotation "+HookPortAnnotation, err)
	case p.annotations[HookPathAnnotation] == "":
		p.fault("annotation "+HookPathAnnotation, errors.New("it is missing; set it, or remove the label "+HookLabel))
	case address.check() != nil:
		p.fault("annotation "+HookPathAnnotation, address.check())
	default:
		p.Hook = &address
	}
	p.BrokenHook = p.Hook == nil && p.ref.GroupKind == StatefulSet
}

func spacingOf(labels map[string]string) (time.Duration, error) {
	text, set := labels[SpacingLabel]
	if !set {
		return 0, nil
	}
	spacing, err := time.ParseDuration(text)
	if err != nil {
		return 0, fmt.Errorf("%q is no duration such as 12h or 30m", text)
	}
	return spacing, nil
}
