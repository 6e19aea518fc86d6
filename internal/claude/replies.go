package claude

const (
	maxReplies     = 32
	maxRepliesSize = 512 << 10
)

// replyCache keeps claude's replies to polls, by the text of the request, until the session changes.
type replyCache struct {
	byRequest map[string][]byte
	size      int
}

func (r *replyCache) clear() { *r = replyCache{} }

func (r *replyCache) store(request []byte, reply message) {
	if earlier, found := r.byRequest[string(request)]; found {
		r.size -= len(request) + len(earlier)
		delete(r.byRequest, string(request))
	}
	size := len(request) + len(reply.Raw)
	if len(request) == 0 || len(r.byRequest) >= maxReplies || r.size+size > maxRepliesSize {
		return
	}
	if r.byRequest == nil {
		r.byRequest = map[string][]byte{}
	}
	r.byRequest[string(request)], r.size = reply.raw(), r.size+size
}
