package proc

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"strconv"
	"strings"
)

// These parsers replace github.com/prometheus/procfs, whose initialisation (0.26 ms or more in v0.23.0) each of the
// leash's two processes would pay for at every start.

// ErrMalformed means that a process's record could not be decoded.
var ErrMalformed = errors.New("malformed process record")

// Fields of /proc/PID/stat, numbered as in proc(5).
const (
	statState   = 3
	statParent  = 4
	statGroup   = 5
	statSession = 6
	statThreads = 20
	statStart   = 22
)

// isPID rules out the numbers that kill would take for a group, or for everyone.
func isPID(number int) bool { return 0 < number && number <= math.MaxInt32 }

// parseStat decodes /proc/PID/stat. The name may hold spaces and parentheses.
func parseStat(record []byte) (Info, error) {
	nameStart, nameEnd := bytes.IndexByte(record, '('), bytes.LastIndexByte(record, ')')
	if nameStart < 0 || nameEnd < nameStart {
		return Info{}, ErrMalformed
	}
	var fields [statStart + 1][]byte
	fields[1] = bytes.TrimSpace(record[:nameStart])
	rest := bytes.TrimSpace(record[nameEnd+1:])
	for n := statState; n <= statStart; n++ {
		fields[n], rest, _ = bytes.Cut(rest, []byte{' '})
	}
	var failed error
	number := func(n int) int64 {
		value, err := strconv.ParseInt(string(fields[n]), 10, 64)
		if err != nil {
			failed = ErrMalformed
		}
		return value
	}
	state := string(fields[statState])
	info := Info{
		ID:      ID{PID: int(number(1)), Start: uint64(number(statStart))},
		Parent:  int(number(statParent)),
		Group:   int(number(statGroup)),
		Session: int(number(statSession)),
		Name:    string(record[nameStart+1 : nameEnd]),
		// A process shows as a zombie once its first thread ends, while the others may run on.
		Zombie:  (state == "Z" || state == "X") && number(statThreads) <= 1,
		Stopped: state == "T" || state == "t",
	}
	if failed != nil || !isPID(info.PID) {
		return Info{}, ErrMalformed
	}
	return info, nil
}

// splitStrings decodes a list of strings that each end in NUL.
func splitStrings(list []byte) []string {
	if len(list) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(list), "\x00"), "\x00")
}

// parsePIDs keeps the words that are pids.
func parsePIDs(words []string) []int {
	pids := make([]int, 0, len(words))
	for _, word := range words {
		if pid, err := strconv.Atoi(word); err == nil && isPID(pid) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// appendEntries decodes the records of getdents64(2), and keeps those that are named after a pid.
func appendEntries(entries []Entry, records []byte) []Entry {
	const sizeAt, nameAt = 16, 19
	for len(records) > nameAt {
		size := int(binary.NativeEndian.Uint16(records[sizeAt:]))
		if size <= nameAt || size > len(records) {
			break
		}
		if name, _, _ := bytes.Cut(records[nameAt:size], []byte{0}); len(name) > 0 && '1' <= name[0] && name[0] <= '9' {
			if pid, err := strconv.Atoi(string(name)); err == nil && isPID(pid) {
				entries = append(entries, Entry{pid, binary.NativeEndian.Uint64(records)})
			}
		}
		records = records[size:]
	}
	return entries
}

// statusField returns the words after "name:" in /proc/PID/status.
func statusField(status []byte, name string) []string {
	_, rest, _ := bytes.Cut(status, []byte("\n"+name+":"))
	line, _, _ := bytes.Cut(rest, []byte{'\n'})
	return strings.Fields(string(line))
}

// hidesProcesses reads /proc/self/mounts, in which the last mount on /proc covers the others.
func hidesProcesses(mounts string) bool {
	hides := false
	for line := range strings.Lines(mounts) {
		if fields := strings.Fields(line); len(fields) > 3 && fields[1] == "/proc" {
			// The kernel shows the option only when it is on.
			hides = strings.Contains(fields[3], "hidepid=")
		}
	}
	return hides
}
