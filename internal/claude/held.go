package claude

import "claude-leash/lifecycle"

// Held is what the leash makes of a line of the host's while it holds the input.
type Held struct {
	Kind lifecycle.Message
	// Reply is what claude would answer to a request that needs no claude.
	Reply []byte
	// Answers is true of a reply to a request of claude's.
	Answers bool
	// Changes is true of a request that carries a choice of the user's.
	Changes bool
}

// Classify reads a line of the host's without taking it as delivered.
func (c *Conversation) Classify(line []byte) Held {
	m := view(line)
	switch m.kind() {
	case "user":
		return Held{Kind: lifecycle.MessagePrompt}
	case "keep_alive":
		return Held{Kind: lifecycle.MessageKeepAlive}
	case "control_response":
		if _, open := c.asked.byID[m.id("response.request_id")]; open || c.asked.untracked > 0 {
			return Held{Kind: lifecycle.MessageOther, Answers: true}
		}
		// A reply to a claude that is gone is worth no more than a keep-alive.
		return Held{Kind: lifecycle.MessageKeepAlive}
	case "control_cancel_request":
		// No request is open during a park, and one that is held keeps this line behind it.
		return Held{Kind: lifecycle.MessageKeepAlive}
	case "control_request":
		if m.Get("request_id").Exists() && m.valid() {
			return c.classifyRequest(m.at("request_id"), m.at("request"))
		}
	}
	return Held{Kind: lifecycle.MessageOther}
}

func (c *Conversation) classifyRequest(id, request message) Held {
	success := object{"subtype": encode("success")}
	// Only a claude that is being ended, or is gone, is known to have nothing to interrupt.
	switch subtype := request.subtype(); {
	case subtype == "end_session" && c.Muted():
		return Held{Kind: lifecycle.MessageEOF, Reply: replyLine(success, id)}
	case subtype == "interrupt" && c.Muted():
		return Held{Kind: lifecycle.MessagePoll, Reply: replyLine(success.with("response", encode(nothingInterrupted(request))), id)}
	}
	if reply, found := c.replies.byRequest[request.Raw]; found {
		return Held{Kind: lifecycle.MessagePoll, Reply: replyLine(view(reply).object(), id)}
	}
	return Held{Kind: lifecycle.MessageOther, Changes: requestRow(request.subtype()).chosen}
}

// nothingInterrupted is an idle claude's response to an interrupt.
func nothingInterrupted(request message) object {
	response := object{"still_queued": encode([]string{})}
	if request.Get("cancel_queued").Bool() {
		response["cancelled"] = encode([]string{})
	}
	if request.Get("send_now").Bool() {
		response["send_now"] = encode("nothing_waiting")
	}
	return response
}

// replyLine puts the type first, where claude puts it and hosts may look for it.
func replyLine(reply object, id message) []byte {
	return append(append([]byte(`{"type":"control_response","response":`), encode(reply.with("request_id", id.raw()))...), "}\n"...)
}
