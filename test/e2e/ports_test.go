package e2e

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
)

var givenPorts sync.Map

// freePort lies below those that the system and the sandboxes hand out, so that it is still free when its process starts,
// or comes back.
func freePort() int {
	for {
		port := 10000 + rand.IntN(10000)
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			_ = listener.Close()
			if _, given := givenPorts.LoadOrStore(port, nil); !given {
				return port
			}
		}
	}
}

func freeAddress() string { return fmt.Sprint("127.0.0.1:", freePort()) }
