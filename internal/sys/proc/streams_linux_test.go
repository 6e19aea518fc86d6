package proc

import (
	"encoding/binary"
	"slices"
	"testing"
)

func diagAttribute(kind uint16, value ...byte) []byte {
	attribute := binary.NativeEndian.AppendUint16(binary.NativeEndian.AppendUint16(nil, uint16(4+len(value))), kind)
	return append(attribute, append(value, 0, 0, 0)[:4]...)
}

func peerClosed(attributes []byte) bool {
	_, closed := parsePeer(attributes)
	return closed
}

func FuzzSocketDiagnosis(f *testing.F) {
	noPeer, peer, shut := diagAttribute(diagPeerAttribute, 0, 0, 0, 0), diagAttribute(diagPeerAttribute, 1, 0, 0, 1), diagAttribute(diagShutdown, 3)
	if !peerClosed(slices.Concat(noPeer, shut)) || peerClosed(slices.Concat(peer, shut)) || peerClosed(slices.Concat(noPeer, diagAttribute(diagShutdown, 1))) {
		f.Error("a closed peer needs both signs, and no more")
	}
	f.Add(slices.Concat(noPeer, shut))
	f.Fuzz(func(t *testing.T, attributes []byte) {
		if peerClosed(attributes) && len(attributes) < 12 {
			t.Errorf("%x is too short for both signs", attributes)
		}
	})
}
