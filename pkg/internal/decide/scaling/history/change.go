// Package history keeps two records about a workload: the changes of its count, and what windows have saved. It is pure.
//
// On a hub both are annotations of the binding. In a standalone cluster, and for a template that no policy claims, they are
// annotations of the workload. The History is only ever stored with a write that is made anyway.
package history

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// Kind is a kind of Author.
type Kind string

// The kinds, with what an Author's Name and Detail are for each.
const (
	// Rule has the kind and name of the object that holds the rule, and the rule's name.
	Rule Kind = "Rule"
	// Window and WindowEnded have the kind and name of the plan, and the window's name.
	Window      Kind = "Window"
	WindowEnded Kind = "WindowEnded"
	// Autoscaler has the FederatedHPA's name, and its reason.
	Autoscaler Kind = "FederatedHPA"
	// Mirror has the kind and name of what is followed, which are empty for a forced count, and a reason.
	Mirror Kind = "Mirror"
	// SyncBack has only a reason.
	SyncBack Kind = "SyncBack"
	// Pin and PinEnded have the ScalingPin's name.
	Pin      Kind = "Pin"
	PinEnded Kind = "PinEnded"
	// FreezeEnded has the freeze's kind and name.
	FreezeEnded Kind = "FreezeEnded"
	// Hold and HoldEnded have the Watchdogs' names.
	Hold      Kind = "Hold"
	HoldEnded Kind = "HoldEnded"
	// Edit has the field manager, if that is known, and the subresource that it wrote.
	Edit Kind = "Edit"
	// Several stands for the authors of a run.
	Several Kind = "Several"
	// Unknown is Tideway, for a reason that was not recorded.
	Unknown Kind = "Unknown"
)

// Author is who or what changed a count. Its texts are other people's.
type Author struct {
	Kind   Kind   `json:"kind"`
	Name   string `json:"name,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// longestText bounds each stored text, in bytes. It is also the longest name of a field manager.
const longestText = 128

func newAuthor(kind Kind, name, detail string) Author {
	return Author{Kind: kind, Name: clip(name), Detail: clip(detail)}
}

func clip(text string) string {
	if len(text) <= longestText {
		return text
	}
	return strings.ToValidUTF8(text[:longestText-len("...")], "") + "..."
}

// String says who or what it is.
func (a Author) String() string {
	withReason := func(source string) string {
		if a.Detail == "" {
			return source
		}
		return source + ": " + a.Detail
	}
	switch a.Kind {
	case Rule:
		return fmt.Sprintf("rule %s of %s", a.Detail, a.Name)
	case Window:
		return fmt.Sprintf("window %s of %s", a.Detail, a.Name)
	case WindowEnded:
		return fmt.Sprintf("the end of window %s of %s", a.Detail, a.Name)
	case Autoscaler:
		return withReason("FederatedHPA " + a.Name)
	case Mirror:
		return withReason(cmp.Or(a.Name, "a forced count"))
	case SyncBack:
		return withReason("sync-back")
	case Pin:
		return "ScalingPin " + a.Name
	case PinEnded:
		return "the end of ScalingPin " + a.Name
	case FreezeEnded:
		return "the end of " + a.Name
	case Hold:
		return "a hold of Watchdog " + a.Name
	case HoldEnded:
		return "the end of a hold of Watchdog " + a.Name
	case Edit:
		return a.describeEdit()
	case Several:
		return "several sources in turn"
	}
	return "Tideway, for a reason that was not recorded"
}

func (a Author) describeEdit() string {
	switch {
	case a.Name == "":
		return "an edit, whose field manager Kubernetes did not record"
	case a.Detail != "":
		return fmt.Sprintf("an edit by %s, through /%s", a.Name, a.Detail)
	}
	return "an edit by " + a.Name
}

// Change is one change of the count, or a run of them. Its JSON form is what scripts read.
type Change struct {
	// At is when Tideway saw it, to the second. If AtTheLatest, it may have been made at any time since the change before.
	At          time.Time `json:"at,omitzero"`
	AtTheLatest bool      `json:"atTheLatest,omitempty"`
	From        int32     `json:"from"`
	To          int32     `json:"to"`
	By          Author    `json:"by"`
	// LimitedBy names the window that kept the count from what its author asked for.
	LimitedBy string `json:"limitedBy,omitempty"`
	Run       *Run   `json:"run,omitempty"`
}

// Run is what is kept of changes that have been merged into one. The reason in its Author is that of the last.
type Run struct {
	Steps   int32     `json:"steps"`
	Until   time.Time `json:"until"`
	Lowest  int32     `json:"lowest"`
	Highest int32     `json:"highest"`
}

// Why says who made the change, and what else is known of it.
func (c Change) Why() string {
	text := c.By.String()
	if c.LimitedBy != "" {
		text += "; limited by " + c.LimitedBy
	}
	if r := c.Run; r != nil {
		text = fmt.Sprintf("%s; %d steps between %d and %d, until %s", text, r.Steps, r.Lowest, r.Highest, r.Until.Format(time.DateTime+" MST"))
	}
	return text
}

// asRun is the change's Run, or a run of one step.
func (c Change) asRun() Run {
	if c.Run != nil {
		return *c.Run
	}
	return Run{Steps: 1, Until: c.At, Lowest: min(c.From, c.To), Highest: max(c.From, c.To)}
}
