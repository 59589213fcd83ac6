package dispatch

import (
	"hash/maphash"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/tideway-io/tideway/pkg/internal/decide/placement/delivery"
	"github.com/tideway-io/tideway/pkg/internal/decide/placement/render"
)

// stamp is equal for two versions of a copy that differ in nothing that could call for a write. It is zero for no copy.
type stamp uint64

var stampSeed = maphash.MakeSeed()

func stampOf(c *delivery.Copy) stamp {
	if c == nil {
		return 0
	}
	var count int32
	if c.Scaled() {
		count = ptr.Deref(c.Count, 0)
	}
	return 1 | stamp(maphash.Comparable(stampSeed, struct {
		uid         types.UID
		owned, hub  string
		hash        render.Hash
		count       int32
		terminating bool
	}{c.UID, c.Owned.String(), c.Hub, c.Hash, count, c.Terminating}))
}
