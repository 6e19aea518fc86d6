package proc

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"
)

// wantOnlySignallable guards against the pids that kill takes for a group, or for everyone.
func wantOnlySignallable(t *testing.T, pids []int) {
	t.Helper()
	if slices.ContainsFunc(pids, func(pid int) bool { return pid <= 0 || pid != int(int32(pid)) }) {
		t.Errorf("pids %v", pids)
	}
}

func statRecord(pid, name, state, threads string) string {
	return pid + " (" + name + ") " + state + " 7 8 9 0 -1 4194304 1 0 0 0 0 0 0 0 20 0 " + threads + " 0 1234 5 6\n"
}

func dirent(inode uint64, name string) []byte {
	record := make([]byte, (19+len(name)+8)&^7)
	binary.NativeEndian.PutUint64(record, inode)
	binary.NativeEndian.PutUint16(record[16:], uint16(len(record)))
	copy(record[19:], name)
	return record
}

func TestAStatRecord(t *testing.T) {
	row := func(name string, zombie bool) Info {
		return Info{ID: ID{42, 1234}, Parent: 7, Group: 8, Session: 9, Name: name, Zombie: zombie}
	}
	for record, want := range map[string]Info{
		statRecord("42", "node", "S", "1"):         row("node", false),
		statRecord("42", "a) Z 1 (\n", "S", "1"):   row("a) Z 1 (\n", false),
		statRecord("42", "", "Z", "1"):             row("", true),
		statRecord("42", "threads run", "Z", "3"):  row("threads run", false),
		statRecord("0", "a", "S", "1"):             {},
		statRecord("-1", "a", "S", "1"):            {},
		statRecord("4294967295", "a", "S", "1"):    {},
		statRecord("42", "cut off", "S", "1")[:40]: {},
		"42 )a(": {},
		"":       {},
	} {
		if info, err := parseStat([]byte(record)); info != want || (err == nil) != (want != Info{}) {
			t.Errorf("%q gives %+v, %v", record, info, err)
		}
	}
}

func TestAListingOfProc(t *testing.T) {
	listing := slices.Concat(dirent(1, "."), dirent(2, "self"), dirent(3, "42"), dirent(4, "0"), dirent(5, "4x"), dirent(6, "4194304"))
	if entries := appendEntries(nil, listing); !slices.Equal(entries, []Entry{{42, 3}, {4194304, 6}}) {
		t.Errorf("got %v", entries)
	}
	if entries := appendEntries(nil, listing[:len(listing)-1]); !slices.Equal(entries, []Entry{{42, 3}}) {
		t.Errorf("a short listing gives %v", entries)
	}
}

func TestOnlyTheTopmostMountOfProcHidesProcesses(t *testing.T) {
	const open, hiding = "proc /proc proc rw,nosuid 0 0\n", "proc /proc proc rw,hidepid=invisible 0 0\n"
	for mounts, want := range map[string]bool{open: false, open + hiding: true, hiding + open: false, "proc /mnt proc hidepid=2 0 0\n": false} {
		if hidesProcesses(mounts) != want {
			t.Errorf("%q: want %v", mounts, want)
		}
	}
}

func FuzzStat(f *testing.F) {
	f.Add(statRecord("42", "a) b", "Z", "1"))
	f.Add(statRecord("2147483647", "", "S", "1"))
	f.Fuzz(func(t *testing.T, record string) {
		if info, err := parseStat([]byte(record)); err == nil {
			wantOnlySignallable(t, []int{info.PID})
		}
		// A process chooses its name, and must not be able to choose anything else with it.
		want := Info{ID: ID{42, 1234}, Parent: 7, Group: 8, Session: 9, Name: record}
		if info, err := parseStat([]byte(statRecord("42", record, "S", "1"))); err != nil || info != want {
			t.Errorf("got %+v, %v", info, err)
		}
	})
}

func FuzzProcLists(f *testing.F) {
	for _, seed := range []string{"a\x00\x00b\x00", "1 22 4294967295 ", "Name:\ta\nUid:\t1 1\n", "proc /proc proc hidepid=2 0 0\n", string(dirent(1, "4294967295"))} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, list []byte) {
		text := string(list)
		if joined := strings.Join(splitStrings(list), "\x00"); joined != strings.TrimSuffix(text, "\x00") {
			t.Errorf("strings %q", joined)
		}
		pids := parsePIDs(strings.Fields(text))
		for _, present := range appendEntries(nil, list) {
			pids = append(pids, present.PID)
		}
		wantOnlySignallable(t, pids)
		if len(statusField(list, "Uid")) > 0 && !strings.Contains(text, "\nUid:") || hidesProcesses(text) && !strings.Contains(text, "hidepid=") {
			t.Error("found what is not there")
		}
	})
}
