package aggregate

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Stage is how far one copy has come with its content, as far as its own status tells.
type Stage int

const (
	// MaybeFinished means that it takes the template and the other members to tell.
	MaybeFinished Stage = iota
	// Unobserved means that the copy's controller has yet to see its generation.
	Unobserved
	// RollingOut means that it has seen it, and lacks pods.
	RollingOut
)

// StageOf is far cheaper than Status, whose Result is never Complete while a member is Unobserved or RollingOut.
func StageOf(kind schema.GroupKind, m Member) Stage {
	if kind.Group != appsv1.GroupName {
		return MaybeFinished
	}
	p := decode[progress](m.Status)
	var hasPods bool
	switch kind.Kind {
	case "Deployment":
		hasPods = p.looksComplete(m.Desired)
	case "StatefulSet":
		hasPods = p.Ready >= m.Desired
	case "ReplicaSet":
		hasPods = p.Available >= m.Desired
	default:
		return MaybeFinished
	}
	switch {
	case p.ObservedGeneration < m.Generation:
		return Unobserved
	case !hasPods:
		return RollingOut
	}
	return MaybeFinished
}
