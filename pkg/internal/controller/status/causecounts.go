package status

// Causes tells the metrics why copies are short of pods.
type Causes struct{ finder *causeFinder }

// Each visits every copy that is short and has a cause. It takes no time for those that have their pods. visit must not block.
func (c Causes) Each(visit func(cluster, reason string)) {
	c.finder.mu.Lock()
	defer c.finder.mu.Unlock()
	for _, byCluster := range c.finder.copies {
		for cluster, short := range byCluster {
			if short.inquiry.IsOpen() && short.inquiry.Cause != nil {
				visit(cluster, short.inquiry.Cause.Reason)
			}
		}
	}
}
