package sessionlock

// Deprecated: these are the released names of the types on the right.
type (
	Claimant = Acquirer
	Rival    = Holder
)
