package supervisor

import (
	"encoding/binary"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"claude-leash/internal/proc"
)

// noteKind is what one leash process tells the other. Both are the same binary, so this is no format.
type noteKind uint8

const (
	// From the front.
	noteSignal noteKind = iota + 1
	// noteUnstoppable says that the job is one that the kernel would not have stopped.
	noteUnstoppable
	noteAnswer
	noteGoodbye

	// From the guardian.
	noteLock
	noteClaude
	noteLent
	noteSuspend
	noteAsk
	// noteUnfinished asks the front to repeat a teardown that could not read the whole tree.
	noteUnfinished
	noteExit
)

type noteFields struct {
	Kind noteKind
	// Yes is the answer, or says that a suspension is for the whole group, or that leftovers are kept.
	Yes bool
	// Code is an exit code, or claude's group, or how many SIGCONTs came before a suspension.
	Signal, Code int32
	PID          int32
	Start        uint64
	Modes        unix.Termios
}

// note is a message, with the lock that it may carry.
type note struct {
	noteFields
	file *os.File
}

// link is the socket between the front and the guardian. Its end tells each that the other has died.
type link struct {
	fd      int
	sending sync.Mutex
}

func (l *link) send(fields noteFields) { l.sendFile(fields, nil) }

func (l *link) sendFile(fields noteFields, file *os.File) {
	l.sending.Lock()
	defer l.sending.Unlock()
	var rights []byte
	if file != nil {
		rights = unix.UnixRights(int(file.Fd()))
	}
	packet, _ := binary.Append(nil, binary.NativeEndian, fields)
	// A stopped front reads nothing, and must not hold up the guardian.
	for unix.Sendmsg(l.fd, packet, rights, nil, proc.SendWithoutWaiting) == unix.EINTR {
	}
}

// receive returns the other process's notes. The channel closes when that process is gone.
func (l *link) receive() <-chan note {
	notes := make(chan note, 8)
	go func() {
		defer close(notes)
		packet, control := make([]byte, binary.Size(noteFields{})), make([]byte, unix.CmsgSpace(4))
		for {
			var next note
			for filled := 0; filled < len(packet); {
				n, controlSize, _, _, err := unix.Recvmsg(l.fd, packet[filled:], control, 0)
				if err == unix.EINTR {
					continue
				} else if err != nil || n == 0 {
					return
				}
				if filled += n; controlSize > 0 {
					next.file = receivedFile(control[:controlSize])
				}
			}
			_, _ = binary.Decode(packet, binary.NativeEndian, &next.noteFields)
			notes <- next
		}
	}()
	return notes
}

func receivedFile(control []byte) *os.File {
	messages, _ := unix.ParseSocketControlMessage(control)
	for _, message := range messages {
		if fds, _ := unix.ParseUnixRights(&message); len(fds) > 0 {
			return os.NewFile(uintptr(fds[0]), "session lock")
		}
	}
	return nil
}
