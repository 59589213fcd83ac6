package replicas

// ScaledToZero is true if the record says that its base is a FederatedHPA's zero. It does not say whether that still stands.
func (r Record) ScaledToZero() bool {
	return r.By != nil && r.By.ToZero && r.Base != nil && *r.Base == 0
}

// ScaledToZero is true if the base is zero because a FederatedHPA found no work. Any other zero switches an autoscaler off.
func (in Input) ScaledToZero() bool {
	live, known := in.Live[Count]
	return known && in.Record.ScaledToZero() && in.Record.Stands(live)
}
