package scenarios

import (
	"fmt"
	"time"
)

const (
	webPin       = "scalingpins/web"
	incident     = "scalingfreezes/incident"
	fleetsFreeze = "clusterscalingfreezes/incident"
)

// scalingPin is the pin web on the Deployment web.
func (s scope) scalingPin(count int, lasts time.Duration) string {
	return pinOf("web", targetDeployment("web"), count, s.now().Add(lasts))
}

func pinOf(name, target string, count int, until time.Time) string {
	return fmt.Sprintf("{apiVersion: scaling.tideway.io/v1alpha1, kind: ScalingPin, metadata: {name: %s}, spec: {scaleTargetRef: %s, replicas: %d, until: %q, reason: a test}}",
		name, target, count, until.Format(time.RFC3339))
}

// scalingFreeze is the freeze incident. It stops "Decreases" or "All".
func (s scope) scalingFreeze(stops string, lasts time.Duration) string {
	return freezeOf("ScalingFreeze", stops, s.now().Add(lasts))
}

func freezeOf(kind, stops string, until time.Time) string {
	return fmt.Sprintf("{apiVersion: scaling.tideway.io/v1alpha1, kind: %s, metadata: {name: incident}, spec: {stops: %s, until: %q}}", kind, stops, until.Format(time.RFC3339))
}
