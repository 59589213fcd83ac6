package rules

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	autoscalingv1alpha1 "github.com/tideway-io/tideway/apis/autoscaling/v1alpha1"
	"github.com/tideway-io/tideway/pkg/internal/model/record"
	"github.com/tideway-io/tideway/pkg/internal/model/targets"
)

// StartsAnnotation holds the Starts of a CronFederatedHPA or a CronHPA.
const StartsAnnotation = "tideway.io/rule-starts"

// Starts says, by rule name, from when each rule counts.
type Starts map[string]Start

// Start is when one version of a rule came to be. Only firings after it act.
type Start struct {
	// Hash covers what the rule does and to what, and the UID, so that a copy of the object starts afresh.
	Hash       string    `json:"hash"`
	Time       time.Time `json:"time"`
	Generation int64     `json:"generation"`
}

// storedStarts is version 2 of the annotation. Version 1 is the Starts alone.
type storedStarts struct {
	Rules Starts `json:"rules"`
}

var startsFormat = record.Format[storedStarts]{
	Key: StartsAnnotation, Version: 2,
	Migrate: func(_ int, text []byte) (storedStarts, error) {
		var stored storedStarts
		err := json.Unmarshal(text, &stored.Rules)
		return stored, err
	},
	Check: func(stored storedStarts) error { return stored.Rules.check() },
}

// ReadStarts returns nil if there is no record. Its error is a *record.Error, after which no rule of the object may run.
func ReadStarts(annotations map[string]string) (Starts, error) {
	text := annotations[StartsAnnotation]
	stored, err := startsFormat.Read(text)
	if err == nil {
		return stored.Rules, nil
	}
	// Version 1 may have a rule that is named "version". No later version has a Start under that key.
	var first Starts
	if json.Unmarshal([]byte(text), &first) == nil && first != nil && first.check() == nil {
		return first, nil
	}
	return nil, err
}

// String is the annotation's value.
func (s Starts) String() string { return startsFormat.Write(storedStarts{Rules: s}) }

func (s Starts) check() error {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if start := s[name]; start.Hash == "" || start.Time.IsZero() || start.Generation < 0 {
			return fmt.Errorf("the rule %.40q lacks its hash, its time or its generation", name)
		}
	}
	return nil
}

// UpdateStarts returns the object's Starts, and whether they differ from the stored ones. A new or edited rule counts
// from edited, the best guess at when the spec last changed. A guess that cannot be right gives way to now, which
// may miss a firing but never repeats one.
func UpdateStarts(object *autoscalingv1alpha1.CronFederatedHPA, stored Starts, edited, now time.Time) (starts Starts, changed bool) {
	if object.Generation == 1 {
		edited = object.CreationTimestamp.Time
	}
	if edited.After(now) || edited.Before(lastActivity(object, stored)) {
		edited = now
	}

	starts = Starts{}
	for _, rule := range object.Spec.Rules {
		start := stored[rule.Name]
		if hash := hashOf(object, rule); start.Hash != hash {
			start, changed = Start{Hash: hash, Time: edited.UTC().Truncate(time.Second), Generation: object.Generation}, true
		}
		starts[rule.Name] = start
	}
	return starts, changed || len(starts) != len(stored)
}

// CheckSize returns why an object's Starts cannot be stored, or nil. Until they are, none of its rules can run.
func CheckSize(object *autoscalingv1alpha1.CronFederatedHPA, starts Starts) *field.Error {
	annotations := labels.Merge(object.Annotations, map[string]string{StartsAnnotation: starts.String()})
	if apivalidation.ValidateAnnotationsSize(annotations) == nil {
		return nil
	}
	return field.Invalid(rulesPath(object), field.OmitValueType{}, fmt.Sprintf("the record of these %d rules does not fit in the object's %d KiB of annotations; "+
		"split them over several objects", len(object.Spec.Rules), apivalidation.TotalAnnotationSizeLimitB>>10))
}

// lastActivity is the latest time at which the object is known to have had an earlier spec.
func lastActivity(object *autoscalingv1alpha1.CronFederatedHPA, stored Starts) time.Time {
	last := object.CreationTimestamp.Time
	note := func(t time.Time) {
		if t.After(last) {
			last = t
		}
	}
	for _, start := range stored {
		note(start.Time)
	}
	for _, history := range object.Status.ExecutionHistories {
		for _, execution := range history.SuccessfulExecutions {
			note(execution.ExecutionTime.Time)
		}
	}
	return last
}

func hashOf(object *autoscalingv1alpha1.CronFederatedHPA, rule autoscalingv1alpha1.CronFederatedHPARule) string {
	// The list is a stored format: changing it would make every rule count from the upgrade.
	text, _ := json.Marshal([]any{
		object.UID, targets.Of(object).GroupKind.String(), object.Spec.ScaleTargetRef.Name,
		rule.Schedule, ptr.Deref(rule.TimeZone, ""), ptr.Deref(rule.Suspend, false),
		rule.TargetReplicas, rule.TargetMinReplicas, rule.TargetMaxReplicas,
	})
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}
