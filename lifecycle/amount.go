package lifecycle

// Amount is an amount of memory, given either as a size or as a share of all there is. The zero Amount is off.
type Amount struct {
	Bytes   uint64
	Percent float64
}

// Off reports whether the setting that has this value is switched off.
func (a Amount) Off() bool { return a == Amount{} }

// Of is the amount in bytes, where there are total bytes of memory.
func (a Amount) Of(total uint64) uint64 {
	return a.Bytes + uint64(a.Percent/100*float64(total))
}
