package tunnel

import (
	"maps"
	"slices"
	"time"

	"github.com/libp2p/go-yamux/v5"
)

// outcome is what came of asking for a tunnel.
type outcome int

const (
	opened outcome = iota
	// duplicate means that the request reached a process to which there is a tunnel.
	duplicate
	// notServed means that the hub takes no tunnels.
	notServed
	// refused means that it takes none from this agent.
	refused
	// failed means that no process answered.
	failed
)

const (
	// The pause grows slowly, since it takes several tries to reach one process among others.
	shortestPause, pauseGrowth = 100 * time.Millisecond, 1.3
	// longestPause is for a process that the hub's address never leads to, and for two agents that displace each other.
	longestPause = time.Minute
	// longestPauseNotServed is for a hub that takes no tunnel.
	longestPauseNotServed = 30 * time.Second
	// longestPauseFailed is for a hub whose processes are down, and need their tunnels soon after they start.
	longestPauseFailed = 2 * time.Second
	// steady is how long a tunnel must have lasted for a repeated loss of it to count as news.
	steady = 30 * time.Second
)

// agentTunnel is the agent's end of one connection.
type agentTunnel struct {
	process string
	opened  time.Time
	session *yamux.Session
	// live is what its process has last announced.
	live processes
}

// dialState decides whether and when an agent asks for another tunnel.
type dialState struct {
	tunnels map[string]*agentTunnel
	// live is what the processes have announced together. It outlasts the tunnels, so that an old name is never news.
	live processes
	// lost has those of them whose tunnel has ended before.
	lost map[string]bool
	// pause is the time before the next try, and hurry says that it has been cut short.
	pause time.Duration
	hurry bool
}

func newDialState() *dialState {
	return &dialState{tunnels: map[string]*agentTunnel{}, lost: map[string]bool{}, pause: shortestPause}
}

func (s *dialState) connected() []string { return slices.Sorted(maps.Keys(s.tunnels)) }

func (s *dialState) wantsTunnel() bool {
	for name := range s.live {
		if s.tunnels[name] == nil {
			return true
		}
	}
	return len(s.tunnels) == 0
}

func (s *dialState) startOver() { s.pause, s.hurry = shortestPause, true }

func (s *dialState) takeHurry() bool {
	hurry := s.hurry
	s.hurry = false
	return hurry
}

func (s *dialState) tried(result outcome) {
	longest := longestPause
	switch {
	case result == notServed || result == refused:
		longest = longestPauseNotServed
	case result == failed && len(s.tunnels) == 0:
		longest = longestPauseFailed
	}
	s.pause = min(time.Duration(float64(s.pause)*pauseGrowth), longest)
}

// add returns the tunnel that t replaces, if there is one.
func (s *dialState) add(t *agentTunnel) *agentTunnel {
	replaced := s.tunnels[t.process]
	s.tunnels[t.process] = t
	if !s.lost[t.process] {
		s.startOver()
	}
	return replaced
}

func (s *dialState) remove(t *agentTunnel, now time.Time) {
	if s.tunnels[t.process] != t {
		return
	}
	delete(s.tunnels, t.process)
	if !s.lost[t.process] || now.Sub(t.opened) >= steady {
		s.startOver()
	}
	s.lost[t.process] = true
	if len(s.tunnels) > 0 {
		s.merge()
	}
}

// hear takes what a tunnel's process has announced.
func (s *dialState) hear(t *agentTunnel, live processes) {
	if s.tunnels[t.process] == t {
		t.live = live
		s.merge()
	}
}

// merge starts over if a process is new, or has been reached for the first time.
func (s *dialState) merge() {
	all := processes{}
	for _, t := range s.tunnels {
		for name, reached := range t.live {
			all[name] = all[name] || reached
		}
	}
	for name, reached := range all {
		if before, known := s.live[name]; !known || reached && !before {
			s.startOver()
		}
	}
	s.live = all
	maps.DeleteFunc(s.lost, func(name string, _ bool) bool {
		_, isLive := all[name]
		return !isLive && s.tunnels[name] == nil
	})
}
