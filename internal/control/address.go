package control

import (
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"claude-leash/internal/state"
	"claude-leash/internal/sys/proc"
)

// Address names a run among all that share a config folder, across containers and machines.
type Address struct {
	Front proc.ID `json:"front"`
	// Domain is a hash of the machine and PID namespace.
	Domain uint32 `json:"domain"`
}

func localDomain() uint32 {
	hash := fnv.New32a()
	hash.Write([]byte(proc.Domain()))
	return hash.Sum32()
}

// AddressOf returns the address of a local run.
func AddressOf(front proc.ID) Address { return Address{front, localDomain()} }

// Local reports whether the run's pids mean anything here.
func (a Address) Local() bool { return a.Domain == localDomain() }

const addressFormat = "%d-%d-%08x"

func (a Address) String() string {
	return fmt.Sprintf(addressFormat, a.Front.PID, a.Front.Start, a.Domain)
}

func (a Address) socketIn(folder state.Folder) string {
	return filepath.Join(folder.Runs(), a.String()+".sock")
}

// List returns the address of each socket in the folder. The run behind one may be dead.
func List(folder state.Folder) []Address {
	files, _ := os.ReadDir(folder.Runs())
	var addresses []Address
	for _, file := range files {
		var a Address
		name, isSocket := strings.CutSuffix(file.Name(), ".sock")
		if _, err := fmt.Sscanf(name, addressFormat, &a.Front.PID, &a.Front.Start, &a.Domain); err == nil && isSocket {
			addresses = append(addresses, a)
		}
	}
	return addresses
}

// maxSocketPath is the shorter of the limits of Linux and macOS.
const maxSocketPath = 103

// withShortPath calls use with a path that fits a socket address, from within its folder if need be.
func withShortPath(path string, use func(string) error) error {
	if len(path) <= maxSocketPath {
		return use(path)
	}
	// No child may be started, and no other path shortened, from the borrowed working directory.
	syscall.ForkLock.Lock()
	defer syscall.ForkLock.Unlock()
	here, err := os.Open(".")
	if err != nil {
		return err
	}
	defer here.Close()
	if err := os.Chdir(filepath.Dir(path)); err != nil {
		return err
	}
	defer here.Chdir()
	return use(filepath.Base(path))
}

// socket returns a non-blocking unix socket on which use has been called with the address of path.
func socket(path string, use func(fd int, address syscall.Sockaddr) error) (*os.File, error) {
	fd, err := proc.CloseOnExec(func() (int, error) { return syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0) })
	if err != nil {
		return nil, err
	}
	if err = syscall.SetNonblock(fd, true); err == nil {
		err = withShortPath(path, func(short string) error { return use(fd, &syscall.SockaddrUnix{Name: short}) })
	}
	if err != nil {
		syscall.Close(fd)
		return nil, &os.PathError{Op: "socket", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

// ListLocal is List, for this machine and PID namespace.
func ListLocal(folder state.Folder) []Address {
	return slices.DeleteFunc(List(folder), func(a Address) bool { return !a.Local() })
}
