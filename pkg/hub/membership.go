package hub

import "context"

func (p process) setupMembership(context.Context) error { return nil }
