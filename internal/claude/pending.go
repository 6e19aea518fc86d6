package claude

// pending holds the requests that await a reply. Past maxOpen it only counts those that need no more than that,
// so that a flood costs no memory, and the doubt still ends with the last reply.
type pending[Request any] struct {
	byID      map[string]Request
	untracked int
}

func (p *pending[Request]) count() int { return len(p.byID) + p.untracked }

func (p *pending[Request]) full() bool { return len(p.byID) >= maxOpen }

func (p *pending[Request]) add(id string, request Request) {
	if p.byID == nil {
		p.byID = map[string]Request{}
	}
	p.byID[id] = request
}

// take closes a request. One that is not known is taken for one of the untracked.
func (p *pending[Request]) take(id string) (request Request, known bool) {
	if request, known = p.byID[id]; known {
		delete(p.byID, id)
	} else if p.untracked > 0 {
		p.untracked--
	}
	return request, known
}
