package model

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tideway-io/tideway/pkg/internal/model/conditions"
)

// Reason is why something waits or has failed, in CamelCase as in a condition. Each decider declares its own.
type Reason string

// Wait is something that keeps a change from going ahead, for a time or until a person mends it. Code looks at Reason,
// Cluster and Until. Message is only ever shown.
type Wait struct {
	Reason Reason `json:"reason"`
	// Cluster is the member that it is about, if it is about one.
	Cluster string `json:"cluster,omitempty"`
	// Until is when it ends by itself, if that is known.
	Until   time.Time `json:"until,omitzero"`
	Message string    `json:"message"`
}

// Waitf returns a Wait whose message fits a condition.
func Waitf(reason Reason, format string, args ...any) Wait {
	return Wait{Reason: reason, Message: conditions.Shorten(fmt.Sprintf(format, args...))}
}

// In returns the Wait as one about a cluster.
func (w Wait) In(cluster string) Wait {
	w.Cluster = cluster
	return w
}

// Ending returns the Wait with the time at which it ends.
func (w Wait) Ending(until time.Time) Wait {
	w.Until = until
	return w
}

// IsZero is true for no Wait.
func (w Wait) IsZero() bool { return w.Reason == "" }

// String is the sentence for a user.
func (w Wait) String() string {
	if w.Cluster == "" {
		return w.Message
	}
	return w.Cluster + ": " + w.Message
}

// Waits are in the order in which they are shown.
type Waits []Wait

// Has says whether one has this reason and is about this cluster.
func (ws Waits) Has(reason Reason, cluster string) bool {
	return slices.ContainsFunc(ws, func(w Wait) bool { return w.Reason == reason && w.Cluster == cluster })
}

// String is the sentences for a user.
func (ws Waits) String() string {
	sentences := make([]string, len(ws))
	for i, w := range ws {
		sentences[i] = w.String()
	}
	return strings.Join(sentences, "; ")
}
