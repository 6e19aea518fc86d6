package editor

import (
	"hash/fnv"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
)

// Edit is one change to a settings file, with what it takes to revert it. It holds no copy of the user's other
// settings, which may carry secrets.
type Edit struct {
	Key   Key    `json:"key"`
	Value string `json:"value"`

	Offset   int    `json:"offset"`
	Replaced string `json:"replaced,omitempty"` // the earlier value as it was written, if the key was there
	Inserted string `json:"inserted"`
	Digest   string `json:"digest"` // of the whole text after the change

	AddedObject bool `json:"added_object,omitempty"` // the object that holds a nested key was written with it
}

// defaultIndent is what the editors write.
const defaultIndent = "    "

func digest(text string) string {
	hash := fnv.New64a()
	io.WriteString(hash, text)
	return strconv.FormatUint(hash.Sum64(), 16)
}

func quote(s string) string { return string(hujson.String(s)) }

func (d document) set(key Key, value string) (string, Edit) {
	edit := Edit{Key: key, Value: value}
	written := quote(value)
	if key.nested() && !isObject(d.valueOf(key.parent())) {
		edit.AddedObject = true
		key, written = key.parent(), "{ "+quote(key.name())+": "+written+" }"
	}
	if s := d.slotInForce(key); s.index == absent {
		edit.Offset, edit.Inserted = d.insertion(s.object, quote(s.name), written)
	} else {
		old := s.member().Value
		edit.Offset, edit.Replaced, edit.Inserted = old.StartOffset, d.text[old.StartOffset:old.EndOffset], written
	}
	text := d.text[:edit.Offset] + edit.Inserted + d.text[edit.Offset+len(edit.Replaced):]
	edit.Digest = digest(text)
	return text, edit
}

// insertion says where and how to write a new member. It goes first, because there it brings its own comma and
// none of the user's lines changes.
func (d document) insertion(object hujson.Value, name, value string) (offset int, text string) {
	newline := d.newline()
	members := membersOf(object)
	if len(members) == 0 {
		return d.insertionOfOnlyMember(object, name+": "+value, newline)
	}
	first := members[0]
	colon := d.text[first.Name.EndOffset:first.Value.StartOffset]
	if strings.Trim(colon, " \t") != ":" {
		colon = ": "
	}
	member := name + colon + value + ","
	if lineEnd := strings.IndexByte(d.skeleton[object.StartOffset:first.Name.StartOffset], '\n'); lineEnd >= 0 {
		return object.StartOffset + lineEnd + 1, d.indentAt(first.Name.StartOffset) + member + newline
	}
	if strings.HasSuffix(colon, " ") {
		member += " "
	}
	return first.Name.StartOffset, member
}

func (d document) insertionOfOnlyMember(object hujson.Value, member, newline string) (offset int, text string) {
	if object.Value == nil {
		text = "{" + newline + defaultIndent + member + newline + "}" + newline
		if d.text != byteOrderMark && d.lineStart(len(d.text)) < len(d.text) {
			text = newline + text // the last line may be a comment
		}
		return len(d.text), text
	}
	outer := d.indentAt(object.StartOffset)
	inner := outer + defaultIndent
	if lineEnd := strings.IndexByte(d.skeleton[object.StartOffset:object.EndOffset], '\n'); lineEnd >= 0 {
		offset = object.StartOffset + lineEnd + 1
		if ofComment := d.indentAt(offset); len(ofComment) > len(outer) {
			inner = ofComment
		}
		return offset, inner + member + newline
	}
	return object.EndOffset - len("}"), newline + inner + member + newline + outer
}

func (d document) newline() string {
	switch at := strings.IndexAny(d.text, "\r\n"); {
	case at < 0:
		return "\n"
	case strings.HasPrefix(d.text[at:], "\r\n"):
		return "\r\n"
	default:
		return d.text[at : at+1]
	}
}

func (d document) lineStart(offset int) int {
	return strings.LastIndexByte(d.skeleton[:offset], '\n') + 1
}

func (d document) indentAt(offset int) string {
	line := strings.TrimPrefix(d.text[d.lineStart(offset):], byteOrderMark)
	return line[:len(line)-len(strings.TrimLeft(line, spaces))]
}

// revert gives the text from before edit if nothing has changed since. Otherwise it takes out only the member
// that edit wrote, provided that it still has that value.
func (d document) revert(edit Edit) string {
	if digest(d.text) == edit.Digest && 0 <= edit.Offset && edit.Offset <= len(d.text) {
		if rest, found := strings.CutPrefix(d.text[edit.Offset:], edit.Inserted); found {
			return d.text[:edit.Offset] + edit.Replaced + rest
		}
	}
	for _, s := range slices.Backward(d.slots(edit.Key)) {
		if s.index == absent || d.decode(s.member().Value) != edit.Value {
			continue
		}
		if edit.AddedObject {
			if len(membersOf(s.object)) > 1 || strings.Trim(d.comments(s.object), spaces+lineBreaks) != "" {
				return d.without(s)
			}
			s = d.slotInForce(edit.Key.parent())
		}
		if edit.Replaced == "" {
			return d.without(s)
		}
		value := s.member().Value
		return d.text[:value.StartOffset] + edit.Replaced + d.text[value.EndOffset:]
	}
	return d.text
}

// comments gives all of value's text that is not JSON.
func (d document) comments(value hujson.Value) string {
	var found []byte
	for at := value.StartOffset; at < value.EndOffset; at++ {
		if d.skeleton[at] == ' ' {
			found = append(found, d.text[at])
		}
	}
	return string(found)
}

// without takes out a member and one comma, and keeps the comments in and around it.
func (d document) without(s slot) string {
	member := s.member()
	start, end := member.Name.StartOffset, member.Value.EndOffset
	colon, _ := d.separatorAfter(member.Name)
	comments := d.text[member.Name.EndOffset:colon] + d.text[colon+1:member.Value.StartOffset]
	before := d.text[:start]
	if comma, found := d.separatorAfter(member.Value); found {
		comments, end = comments+d.text[end:comma], comma+1
	} else if s.index > 0 {
		comma, _ = d.separatorAfter(membersOf(s.object)[s.index-1].Value)
		before = d.text[:comma] + d.text[comma+1:start]
	}
	after := strings.TrimLeft(d.text[end:], " \t")
	if strings.Trim(comments, spaces+lineBreaks) != "" {
		return before + comments + after
	}
	if indent := d.text[d.lineStart(start):start]; strings.Trim(indent, spaces) == "" {
		for _, newline := range []string{"\r\n", "\n", "\r"} {
			if nextLine, wholeLine := strings.CutPrefix(after, newline); wholeLine {
				return strings.TrimSuffix(before, indent) + nextLine
			}
		}
	}
	return before + after
}

// separatorAfter finds the colon or comma that follows value.
func (d document) separatorAfter(value hujson.Value) (offset int, found bool) {
	offset = len(d.skeleton) - len(strings.TrimLeft(d.skeleton[value.EndOffset:], " \n"))
	return offset, d.skeleton[offset] != '}'
}
