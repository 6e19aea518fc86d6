// Package serverlog reads claude's logs of its MCP servers. In a terminal nothing else shows that a server has connected.
package serverlog

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode"

	"claude-leash/internal/claude/jsonl"
	"claude-leash/internal/sys/proc"
)

const (
	// logDelay is how long a server's first record may take to show. Claude writes once a second.
	logDelay = 3 * time.Second
	// listTime is how long claude may take to list the tools of a server that has connected.
	listTime     = 500 * time.Millisecond
	pollInterval = 50 * time.Millisecond
	// headSize is how much of a log is read. A server's stderr can make it long.
	headSize = 256 << 10
)

// Server is the folder that has one server's logs, a file for each claude.
type Server string

// Connected lists the servers to which a claude in that folder has connected since then.
func Connected(env proc.Env, project string, since time.Time) (servers []Server) {
	folder := filepath.Join(cacheFolder(env), "claude-cli-nodejs", dashed(project))
	entries, _ := os.ReadDir(folder) // no folder, no servers
	for _, entry := range entries {
		server := Server(filepath.Join(folder, entry.Name()))
		if strings.HasPrefix(entry.Name(), "mcp-logs-") && server.progress(since).connected {
			servers = append(servers, server)
		}
	}
	return servers
}

func cacheFolder(env proc.Env) string {
	if runtime.GOOS == "darwin" {
		return filepath.Join(env.Get("HOME"), "Library", "Caches")
	}
	return cmp.Or(env.Get("XDG_CACHE_HOME"), filepath.Join(env.Get("HOME"), ".cache"))
}

func dashed(path string) string {
	return strings.Map(func(r rune) rune {
		if r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return r
		}
		return '-'
	}, path)
}

// Await returns when a claude that was started at that time has connected to each server, has failed to, or does not try.
func Await(ctx context.Context, servers []Server, started time.Time) {
	servers = slices.Clone(servers)
	for lastSign := time.Now(); time.Since(lastSign) < logDelay; {
		servers = slices.DeleteFunc(servers, func(server Server) bool {
			seen := server.progress(started)
			if seen.begun {
				// Claude starts only a few at once, so the others may be waiting for this one.
				lastSign = time.Now()
			}
			return seen.failed || seen.connected && time.Since(seen.connectedAt) > listTime
		})
		if len(servers) == 0 {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pollInterval):
		}
	}
}

type progress struct {
	begun, connected, failed bool
	connectedAt              time.Time
}

// progress reads the logs of the claudes that have started since then.
func (s Server) progress(since time.Time) (seen progress) {
	// A log is named after its claude's start.
	oldest := strings.ReplaceAll(since.UTC().Format("2006-01-02T15-04-05.000"), ".", "-")
	logs, _ := os.ReadDir(string(s)) // it may have been cleaned up
	for _, log := range logs {
		if log.Name() < oldest {
			continue
		}
		seen.begun = true
		for line := range bytes.Lines(readHead(filepath.Join(string(s), log.Name()))) {
			record := jsonl.View(line)
			switch text := record.Get("debug").Str; {
			case strings.HasPrefix(text, "Successfully connected"):
				seen.connected, seen.connectedAt = true, record.Get("timestamp").Time()
			case record.Get("event").Str == "dial_failed", strings.Contains(text, "onnection failed"):
				seen.failed = true
			}
		}
	}
	return seen
}

func readHead(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, headSize)) // a part is as good as none
	return head
}
