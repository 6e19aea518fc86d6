package editor

import (
	"strings"

	"github.com/tailscale/hujson"
)

// slot is a place for a setting: a member of an object, or an object that lacks the member.
type slot struct {
	object hujson.Value
	name   string
	index  int // among the object's members, or absent
}

const absent = -1

func membersOf(value hujson.Value) []hujson.ObjectMember {
	if object, ok := value.Value.(*hujson.Object); ok {
		return object.Members
	}
	return nil
}

func (s slot) member() hujson.ObjectMember { return membersOf(s.object)[s.index] }

// slots lists the places of key; the editors obey the last. They also read "section": {"name": …}, and such an
// object hides every "section.name" above it.
func (d document) slots(key Key) []slot {
	section, name, _ := strings.Cut(string(key), ".")
	slots := []slot{{d.root, string(key), absent}}
	for i, member := range membersOf(d.root) {
		switch memberName := d.decode(member.Name); {
		case memberName == string(key):
			slots = append(slots, slot{d.root, string(key), i})
		case memberName == section && member.Value.Value.Kind() == '{':
			slots = append(slots, slot{member.Value, name, absent})
			for j, inner := range membersOf(member.Value) {
				if d.decode(inner.Name) == name {
					slots = append(slots, slot{member.Value, name, j})
				}
			}
		}
	}
	return slots
}

func (d document) slotInForce(key Key) slot {
	slots := d.slots(key)
	return slots[len(slots)-1]
}

func (d document) get(key Key) string {
	if s := d.slotInForce(key); s.index != absent {
		return d.decode(s.member().Value)
	}
	return ""
}

// decode gives a string's content, "" for null, and any other value as it is written.
func (d document) decode(value hujson.Value) string {
	if value.Value.Kind() == 'n' {
		return ""
	}
	return hujson.Literal(d.text[value.StartOffset:value.EndOffset]).String()
}
