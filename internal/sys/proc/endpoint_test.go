package proc

import (
	"encoding/binary"
	"testing"
)

func TestEndpointsAreDecodedFromTheRecordsOfMacOS(t *testing.T) {
	const tcp, local, listening, connected, peerDone = 2, 3, 2, 2, 0x20
	socket := func(kind uint32, options, state uint16) []byte {
		record := make([]byte, socketFlavor.size)
		xnuOrder.PutUint64(record[160:], 77)
		xnuOrder.PutUint16(record[188:], options)
		xnuOrder.PutUint16(record[192:], state)
		xnuOrder.PutUint32(record[256:], kind)
		if kind == tcp {
			binary.BigEndian.PutUint16(record[264:], 50000)
			binary.BigEndian.PutUint16(record[268:], 6379)
			return record
		}
		xnuOrder.PutUint32(record[184:], 1)
		copy(record[282:], "/tmp/daemon.sock")
		if state == connected {
			xnuOrder.PutUint64(record[264:], 88)
		}
		return record
	}
	for kind, peer := range map[uint32]End{tcp: {LocalPort: 50000, RemotePort: 6379}, local: {Socket: 88}} {
		listener, listens := parseEndpoint(socket(kind, listening, 0))
		accepted, open := parseEndpoint(socket(kind, 0, connected))
		if !listens || !open || accepted.Peer != peer || !accepted.AcceptedOn([]Endpoint{listener}) || accepted.AcceptedOn([]Endpoint{accepted}) {
			t.Errorf("kind %d: the listener is %+v, and the connection %+v", kind, listener, accepted)
		}
		if closed, open := parseEndpoint(socket(kind, 0, connected|peerDone)); open {
			t.Errorf("kind %d: a connection without a peer is %+v", kind, closed)
		}
	}
}

func TestAPipeAndASocketOfMacOSHaveAnID(t *testing.T) {
	for kind, want := range map[flavor]uint64{pipeFlavor: 77, socketFlavor: 77, fileFlavor: 0} {
		record := make([]byte, kind.size)
		xnuOrder.PutUint64(record[160:], 77)
		if got := parsePipeID(record); got != want {
			t.Errorf("flavor %d: got %d, want %d", kind.number, got, want)
		}
	}
}
