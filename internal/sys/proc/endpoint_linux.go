package proc

import (
	"strconv"
	"strings"
)

// Endpoints lists the unix and TCP sockets of each process. It reads the tables of a network namespace once.
func Endpoints(pids []int) map[int][]Endpoint {
	endpoints, tables := map[int][]Endpoint{}, map[string]map[uint64]Endpoint{}
	for _, pid := range pids {
		for inode, fd := range socketsOf(pid) {
			namespace := readLink(pid, "ns/net")
			if tables[namespace] == nil {
				tables[namespace] = readSocketTables(pid)
			}
			endpoint, open := tables[namespace][inode]
			if open && !endpoint.Listening && endpoint.Own.Socket != 0 {
				endpoint.Peer.Socket = SocketOf(pid, fd).Peer
				open = endpoint.Peer.Socket != 0
			}
			if open {
				endpoints[pid] = append(endpoints[pid], endpoint)
			}
		}
	}
	return endpoints
}

// HasSockets is a quick test of whether [Endpoints] can find anything.
func HasSockets(pid int) bool { return len(socketsOf(pid)) > 0 }

// socketsOf maps the inode of each of a process's sockets to a descriptor.
func socketsOf(pid int) map[uint64]int {
	names, _ := folderNames(procPath(pid, "fd"))
	sockets := map[uint64]int{}
	for _, name := range names {
		if inode := inodeIn(readLink(pid, "fd/"+name), "socket"); inode != 0 {
			sockets[inode], _ = strconv.Atoi(name)
		}
	}
	return sockets
}

// readSocketTables indexes the sockets of a process's network namespace by inode. proc_net(5) has the columns.
func readSocketTables(pid int) map[uint64]Endpoint {
	const tcpEstablished, tcpListening, unixListening = "01", "0A", "00010000"
	table := map[uint64]Endpoint{}
	for _, name := range [...]string{"net/tcp", "net/tcp6"} {
		for _, row := range readRows(pid, name, 10) {
			local, remote, state := portIn(row[1]), portIn(row[2]), row[3]
			inode, _ := strconv.ParseUint(row[9], 10, 64)
			if state == tcpEstablished || state == tcpListening {
				table[inode] = tcpEndpoint(local, remote, state == tcpListening)
			}
		}
	}
	for _, row := range readRows(pid, "net/unix", 7) {
		inode, _ := strconv.ParseUint(row[6], 10, 64)
		table[inode] = unixEndpoint(strings.Join(row[7:], " "), Socket{ID: inode}, row[3] == unixListening)
	}
	return table
}

func readRows(pid int, name string, minColumns int) (rows [][]string) {
	content, _ := readProc(pid, name, nil)
	for line := range strings.Lines(string(content)) {
		if row := strings.Fields(line); len(row) >= minColumns {
			rows = append(rows, row)
		}
	}
	return rows
}

func portIn(address string) uint16 {
	_, digits, _ := strings.Cut(address, ":")
	port, _ := strconv.ParseUint(digits, 16, 16)
	return uint16(port)
}
