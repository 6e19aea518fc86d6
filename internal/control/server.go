package control

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"
	"time"

	"claude-leash/internal/state"
	"claude-leash/internal/sys/proc"
)

const (
	// clientTimeout keeps a silent client from holding a descriptor.
	clientTimeout = 2 * time.Second
	maxClients    = 64
	closeTimeout  = 200 * time.Millisecond
)

// Server answers on a run's socket.
type Server struct {
	listener *os.File
	// file is the socket as it was made. A later server of the same run may have taken its name.
	file    os.FileInfo
	clients chan struct{}
}

// Listen serves each request by calling answer in a goroutine of its own.
func Listen(folder state.Folder, address Address, answer func(Request) Response) (*Server, error) {
	listener, err := socket(address.socketIn(folder), func(fd int, at syscall.Sockaddr) error {
		return errors.Join(syscall.Bind(fd, at), syscall.Listen(fd, 2*maxClients))
	})
	if err != nil {
		return nil, err
	}
	_ = os.Chmod(listener.Name(), 0o600)
	server := &Server{listener: listener, clients: make(chan struct{}, maxClients)}
	server.file, _ = os.Lstat(listener.Name())
	go server.accept(answer)
	return server, nil
}

func (s *Server) accept(answer func(Request) Response) {
	raw, err := s.listener.SyscallConn()
	for err == nil {
		var fd int
		var failure error
		err = raw.Read(func(listener uintptr) bool {
			fd, failure = proc.CloseOnExec(func() (int, error) {
				fd, _, err := syscall.Accept(int(listener))
				return fd, err
			})
			return failure != syscall.EAGAIN
		})
		if err == nil && failure != nil {
			// With no free descriptor, the client stays in the queue.
			time.Sleep(100 * time.Millisecond)
		} else if err == nil {
			s.clients <- struct{}{}
			go func() {
				serve(fd, answer)
				<-s.clients
			}()
		}
	}
}

func serve(fd int, answer func(Request) Response) {
	user, err := proc.PeerUser(fd)
	_ = syscall.SetNonblock(fd, true)
	client := os.NewFile(uintptr(fd), "control client")
	defer client.Close()
	_ = client.SetReadDeadline(time.Now().Add(clientTimeout))

	var response Response
	if err != nil || user != os.Geteuid() {
		response.Error = "this run belongs to another user"
	} else if request, err := readRequest(client); err != nil {
		response.Error = err.Error()
	} else {
		response = answer(request)
	}
	response.Version = version
	_ = client.SetWriteDeadline(time.Now().Add(clientTimeout))
	_ = json.NewEncoder(client).Encode(response)
}

func readRequest(from io.Reader) (Request, error) {
	line, err := bufio.NewReaderSize(from, maxRequestSize).ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		return Request{}, fmt.Errorf("a request is at most %d bytes", maxRequestSize)
	}
	var request Request
	if json.Unmarshal(line, &request) != nil {
		return Request{}, errors.New("a request is one line of JSON")
	}
	if !slices.Contains([]Op{OpStatus, OpStop, OpYield, OpPark, OpWake, OpKeep}, request.Op) {
		return Request{}, fmt.Errorf("%w %q", ErrUnknownOp, request.Op)
	}
	return request, nil
}

// Reachable is false once the socket has been deleted.
func (s *Server) Reachable() bool {
	current, err := os.Lstat(s.listener.Name())
	return err == nil && os.SameFile(current, s.file)
}

// Close removes the socket, and gives the replies under way a moment to leave.
func (s *Server) Close() {
	if s.Reachable() {
		os.Remove(s.listener.Name())
	}
	s.listener.Close()
	for start := time.Now(); len(s.clients) > 0 && time.Since(start) < closeTimeout; {
		time.Sleep(time.Millisecond)
	}
}
