package children

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"claude-leash/internal/claude/cmdline"
	"claude-leash/internal/sys/proc"
)

// Servers are stdio MCP servers as they are configured, in order of precedence.
type Servers []configuredServer

type configuredServer struct {
	name string
	// words are the command's base name and its arguments, without flags, which launchers such as npx drop from their title.
	words []string
}

// ConfiguredServers reads the servers that a claude's arguments and files name. Those of plugins, and those
// that a host sends over the wire, are not among them.
func ConfiguredServers(argv []string, env proc.Env, folder string) (servers Servers) {
	add := func(table gjson.Result) {
		for name, server := range table.ForEach {
			words := []string{filepath.Base(server.Get("command").Str)}
			for _, arg := range server.Get("args").Array() {
				words = append(words, arg.String())
			}
			servers = append(servers, configuredServer{name.Str, plainWords(words)})
		}
	}
	read := func(path string) gjson.Result {
		if !filepath.IsAbs(path) {
			path = filepath.Join(folder, path)
		}
		// A pipe, as from <(…), is claude's to read.
		if file, err := os.Stat(path); err != nil || !file.Mode().IsRegular() {
			return gjson.Result{}
		}
		content, _ := os.ReadFile(path)
		return gjson.Parse(strings.TrimPrefix(string(content), "\ufeff"))
	}
	if len(argv) == 0 {
		return nil
	}
	for _, one := range cmdline.Parse(argv).Options {
		for _, value := range one.Values {
			if one.Name != "--mcp-config" {
				break
			} else if strings.HasPrefix(strings.TrimSpace(value), "{") {
				add(gjson.Get(value, "mcpServers"))
			} else {
				add(read(value).Get("mcpServers"))
			}
		}
	}
	user := read(filepath.Join(cmp.Or(env.Get("CLAUDE_CONFIG_DIR"), env.Get("HOME")), ".claude.json"))
	add(user.Get("projects." + gjson.Escape(folder) + ".mcpServers"))
	add(read(".mcp.json").Get("mcpServers"))
	add(user.Get("mcpServers"))
	return servers
}

func plainWords(args []string) []string {
	return slices.DeleteFunc(strings.Fields(strings.Join(args, " ")), cmdline.IsFlag)
}

// NameOf returns the name of the server that a command line runs, or "". The start of the line may differ
// from what was configured, for a script shows its interpreter, and a launcher what it has become.
func (servers Servers) NameOf(args []string) (name string) {
	line, longest := plainWords(args), 0
	for _, server := range servers {
		fitting := 0
		for fitting < min(len(line), len(server.words)) {
			word, wanted := line[len(line)-1-fitting], server.words[len(server.words)-1-fitting]
			if word != wanted && filepath.Base(word) != wanted {
				break
			}
			fitting++
		}
		if fitting >= len(server.words)-1 && fitting > longest {
			name, longest = server.name, fitting
		}
	}
	return name
}
