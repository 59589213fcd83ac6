package sandbox

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
)

// assignPorts keeps the ports that are still free. New ones lie below the kernel's ephemeral range, so that no
// outgoing connection takes one while its part is stopped. No other sandbox takes one until ctx ends.
func assignPorts(ctx context.Context, ports map[string]int, listeners []string) error {
	for _, name := range listeners {
		for attempt := 0; ; attempt++ {
			if ports[name] == 0 || attempt > 0 {
				ports[name] = 22000 + rand.N(10000)
			}
			if err := claimPort(ctx, ports[name]); err == nil {
				break
			} else if attempt == 100 {
				return fmt.Errorf("finding a free port: %w", err)
			}
		}
	}
	return nil
}

// claimPort must leave the TCP port free for a child, so it holds the UDP port of that number as a sign to other sandboxes.
func claimPort(ctx context.Context, port int) error {
	address := fmt.Sprint("127.0.0.1:", port)
	sign, err := net.ListenPacket("udp", address)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return errors.Join(err, sign.Close())
	}
	context.AfterFunc(ctx, func() { _ = sign.Close() })
	return listener.Close()
}
