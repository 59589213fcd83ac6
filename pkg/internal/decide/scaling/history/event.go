package history

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/tideway-io/tideway/pkg/internal/model"
)

// Unreadable says that something has gone unrecorded. Its reason is not record.Reason, which says that an object is frozen.
func Unreadable(err error, about corev1.ObjectReference) model.Event {
	return model.Warning("UnreadableHistory", "scaling goes on, but is not recorded: "+err.Error(), about)
}
