package sandbox

import (
	"fmt"
	"maps"
	"net"
	"testing"
)

func TestAPortIsKeptForAPartThatHasYetToStart(t *testing.T) {
	first := map[string]int{}
	if err := assignPorts(t.Context(), first, []string{Hub}); err != nil {
		t.Fatal(err)
	}
	second := maps.Clone(first)
	if err := assignPorts(t.Context(), second, []string{Hub}); err != nil || second[Hub] == first[Hub] {
		t.Errorf("two sandboxes have the ports %d and %d (error: %v)", first[Hub], second[Hub], err)
	}
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", first[Hub]))
	if err != nil {
		t.Fatalf("the part cannot have its port: %v", err)
	}
	_ = listener.Close()
}
