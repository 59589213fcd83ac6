package scenarios

import (
	"encoding/base64"
	"math/rand/v2"
	"strings"
	"testing"
)

// incompressible is a ConfigMap that takes about 600 KiB of a revision.
func incompressible(name string, seed byte) string {
	data := make([]byte, 600<<10)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data) // it never fails
	return configMap(name, `"`+base64.StdEncoding.EncodeToString(data)+`"`)
}

func mountingTwo(manifest, first, second string) string {
	return strings.Replace(mounting(manifest, first), "envFrom: [", "envFrom: [{configMapRef: {name: "+second+"}}, ", 1)
}

func TestARevisionThatIsTooLargeStopsNoScale(t *testing.T) {
	s := newScope(t)
	plain := policy("web", deployments, withDeps+evenly)
	s.apply(hub, plain, incompressible("first", 1), incompressible("second", 2), mountingTwo(deployment(3), "first", "second"))
	s.awaitRollout(web)
	s.apply(hub, strategy(canary, ""), staged(plain))
	s.rest()
	s.scale(hub, web, 6)
	s.rest()
	s.checkEach(web, replicas, "2", "2", "2")
	s.check(hub, webRollout, condition("Ready", "reason"), "RevisionTooLarge")
}

func TestAnEditThatIsTooLargeIsNotComplete(t *testing.T) {
	s := newScope(t)
	s.release(strategy(canary, ""), staged(policy("web", deployments, withDeps+evenly)), incompressible("first", 1), configMap("second", "small"),
		mountingTwo(deployment(3), "first", "second"))
	s.apply(hub, incompressible("second", 2))
	s.rest()
	s.check(hub, webRollout, condition("Ready", "reason")+" "+condition("Complete", "status"), "RevisionTooLarge False")
}
