// Package mailbox takes a parked claude's place among claude's sessions, and keeps their messages for the woken one.
package mailbox

import (
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"claude-leash/internal/claude"
	"claude-leash/internal/claude/registry"
	"claude-leash/internal/claude/session"
	"claude-leash/internal/sys/proc"
	"claude-leash/internal/userfile"
)

const (
	// A sender connects, writes one message and closes. One that only tests the socket writes nothing.
	sendTimeout = 5 * time.Second
	// maxHeldSize bounds the messages that are kept. Further senders wait in the socket's queue.
	maxHeldSize = 16 << 20
	// deliveryTimeout is how long a woken claude may take to register and listen.
	deliveryTimeout = 10 * time.Second
	retryInterval   = 20 * time.Millisecond
	// lastCall is how long a sender may take that has found the entry just before it went.
	lastCall = 250 * time.Millisecond
)

// Mailbox is a registry entry and a socket of the leash's own. The nil Mailbox is that of a session without an address.
type Mailbox struct {
	config claude.ConfigFolder
	id     claude.SessionID
	self   proc.ID
	// path is the mailbox's socket, and alias claude's, which others may remember.
	path, alias string
	listener    *net.UnixListener

	// held belongs to the goroutine that accepts, until that closes done.
	held [][]byte
	done chan struct{}
}

// Open begins to stand in for the session. It calls arrived for each message, from another goroutine.
func Open(config claude.ConfigFolder, state session.State, self proc.ID, arrived func()) (*Mailbox, error) {
	if !state.TakesMessages() {
		return nil, nil
	}
	m := &Mailbox{config: config, id: state.ID, self: self, alias: state.Peer.Socket, done: make(chan struct{})}
	m.path = filepath.Join(filepath.Dir(m.alias), strconv.Itoa(self.PID)+".sock")
	registry.RemoveDeadSocket(m.path)
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: m.path})
	if err != nil {
		return nil, err
	}
	m.listener = listener
	if err := errors.Join(os.Chmod(m.path, 0o600), registry.StandIn(config, state.Peer, self, m.path)); err != nil {
		m.Close()
		return nil, err
	}
	go m.accept(arrived)
	return m, nil
}

func (m *Mailbox) accept(arrived func()) {
	defer close(m.done)
	for size := 0; size < maxHeldSize; {
		sender, err := m.listener.Accept()
		if err != nil {
			return
		}
		_ = sender.SetDeadline(time.Now().Add(sendTimeout))
		message, _ := io.ReadAll(io.LimitReader(sender, maxHeldSize))
		sender.Close()
		if len(message) > 0 {
			m.held, size = append(m.held, message), size+len(message)
			arrived()
		}
	}
}

// TakeAddress also answers at the socket of the claude that has gone.
func (m *Mailbox) TakeAddress() {
	if m != nil {
		registry.RemoveDeadSocket(m.alias)
		_ = os.Link(m.path, m.alias)
	}
}

// YieldAddress reports whether that socket's path is now free for a new claude.
func (m *Mailbox) YieldAddress() (free bool) {
	if m == nil {
		return false
	}
	if userfile.Same(m.path, m.alias) {
		os.Remove(m.alias)
	}
	_, err := os.Lstat(m.alias)
	return errors.Is(err, fs.ErrNotExist)
}

// Deliver closes the mailbox, and passes its messages to the woken claude in order. It blocks.
func (m *Mailbox) Deliver() {
	if m == nil {
		return
	}
	target := m.awaitClaude()
	os.Remove(registry.EntryPath(m.config, m.self.PID))
	_ = m.listener.SetDeadline(time.Now().Add(lastCall))
	<-m.done
	m.listener.Close()
	for _, message := range m.held {
		receiver, err := net.DialTimeout("unix", target, sendTimeout)
		if err != nil {
			return
		}
		_ = receiver.SetDeadline(time.Now().Add(sendTimeout))
		_, _ = receiver.Write(message)
		_ = receiver.(*net.UnixConn).CloseWrite()
		// Claude closes its end once it has the message.
		_, _ = io.Copy(io.Discard, receiver)
		receiver.Close()
	}
}

func (m *Mailbox) awaitClaude() (socket string) {
	for began := time.Now(); time.Since(began) < deliveryTimeout; time.Sleep(retryInterval) {
		for _, entry := range registry.EntriesFor(m.config, m.id) {
			if _, alive := entry.Process(); alive && entry.Socket != "" {
				return entry.Socket
			}
		}
	}
	return ""
}

// Close removes the entry and the sockets.
func (m *Mailbox) Close() {
	if m != nil {
		os.Remove(registry.EntryPath(m.config, m.self.PID))
		m.YieldAddress()
		m.listener.Close()
	}
}
