package proc

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// CPUTime returns the processor time of a process and of the children that it has reaped, or 0 if unknown.
func CPUTime(pid int) time.Duration {
	const firstTime, lastTime = 14, 17 // utime, stime, cutime and cstime
	var buffer [640]byte
	record, _ := readProc(pid, "stat", buffer[:0])
	fields := strings.Fields(string(record[bytes.LastIndexByte(record, ')')+1:]))
	if len(fields) <= lastTime-statState {
		return 0
	}
	var sum time.Duration
	for _, field := range fields[firstTime-statState : lastTime-statState+1] {
		ticks, _ := strconv.ParseInt(field, 10, 64)
		sum += time.Duration(ticks) * time.Second / StartsPerSecond
	}
	return sum
}

// listeningTables are the files of /proc/PID/net, with the column and the value that mark a socket which waits for anyone.
var listeningTables = [...]struct {
	name        string
	inode, mark int
	value       string
}{
	{"unix", 6, 3, "00010000"},
	{"tcp", 9, 3, "0A"},
	{"tcp6", 9, 3, "0A"},
	{"udp", 9, 3, "07"},
	{"udp6", 9, 3, "07"},
}

// Listens reports whether a process has a socket that accepts connections, or datagrams from the network.
func Listens(pid int) bool {
	names, _ := folderNames(procPath(pid, "fd"))
	var inodes []string
	for _, name := range names {
		target, _ := os.Readlink(procPath(pid, "fd/"+name))
		inode, isSocket := strings.CutPrefix(target, "socket:[")
		if isSocket && !slices.Contains([]string{"0", "1", "2"}, name) {
			inodes = append(inodes, strings.TrimSuffix(inode, "]"))
		}
	}
	if len(inodes) == 0 {
		return false
	}
	for _, table := range listeningTables {
		rows, _ := readProc(pid, "net/"+table.name, make([]byte, 0, 16<<10))
		for row := range strings.Lines(string(rows)) {
			columns := strings.Fields(row)
			if len(columns) > table.inode && columns[table.mark] == table.value && slices.Contains(inodes, columns[table.inode]) {
				return true
			}
		}
	}
	return false
}
