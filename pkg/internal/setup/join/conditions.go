package join

// TokenCondition is the condition of a Cluster whose token the hub renews.
const TokenCondition = "TokenRenewed"

// The reasons of TokenCondition.
const (
	TokenRenewed       = "Renewed"
	TokenShortLifetime = "ShortLifetime"
	TokenRenewalFailed = "RenewalFailed"
	TokenExpired       = "TokenExpired"
)
