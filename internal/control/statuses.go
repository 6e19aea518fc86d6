package control

import (
	"slices"
	"sync"
	"time"

	"claude-leash/internal/state"
)

const (
	// StatusTimeout keeps a stopped or stuck leash from holding up the others.
	StatusTimeout = 2 * time.Second
	parallelAsks  = 128
)

// ListLocal is List, for this machine and PID namespace.
func ListLocal(folder state.Folder) []Address {
	return slices.DeleteFunc(List(folder), func(a Address) bool { return !a.Local() })
}

// AskStatuses asks many runs at once, and calls use for each from that one's goroutine.
// A run that does not answer has the zero Status.
func AskStatuses(folder state.Folder, addresses []Address, brief bool, use func(index int, status Status)) {
	var asking sync.WaitGroup
	slots := make(chan struct{}, parallelAsks)
	for i, address := range addresses {
		slots <- struct{}{}
		asking.Go(func() {
			response, _ := address.Send(folder, Request{Op: OpStatus, Brief: brief}, StatusTimeout)
			use(i, response.Status)
			<-slots
		})
	}
	asking.Wait()
}
