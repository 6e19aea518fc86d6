package settings

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"claude-leash/internal/claude/jsonl"
	"claude-leash/internal/claude/session"
	"claude-leash/internal/claude/table"
	"claude-leash/lifecycle"
)

const pluginFoldersVariable = "CLAUDE_CODE_PLUGIN_DIRS"

// reportPlugins adds the hooks of each plugin that may be enabled.
func (s Sources) reportPlugins(files []jsonl.Message, state *session.State) {
	for _, path := range s.Options.Values("--plugin-dir", "--plugin-dir-no-mcp") {
		reportPlugin(s.resolve(path), state)
	}
	lists := []string{s.Env.Get(pluginFoldersVariable)}
	for _, file := range files {
		lists = append(lists, file.Get("env."+pluginFoldersVariable).Str)
	}
	for _, path := range filepath.SplitList(strings.Join(slices.DeleteFunc(lists, func(list string) bool { return list == "" }), ":")) {
		if below, inHome := strings.CutPrefix(path, "~/"); inHome {
			path = filepath.Join(s.Env.Get("HOME"), below)
		}
		reportPlugin(s.resolve(path), state)
	}
	if s.Options.Has("--plugin-url") {
		state.Block(lifecycle.Unreported.About("which hooks the plugin from --plugin-url has"))
	}
	// A folder among the skills can be a plugin too.
	for _, skills := range []string{s.Config.Join("skills"), s.inProject(".claude", "skills")} {
		entries, _ := os.ReadDir(skills)
		for _, entry := range entries {
			if _, err := os.Stat(filepath.Join(skills, entry.Name(), ".claude-plugin")); err == nil {
				reportPlugin(filepath.Join(skills, entry.Name()), state)
			}
		}
	}

	root := cmp.Or(s.Env.Get("CLAUDE_CODE_PLUGIN_CACHE_DIR"), s.Config.Join("plugins"))
	installed := readJSON(filepath.Join(root, "installed_plugins.json")).Get("plugins").Map()
	ids := slices.Collect(maps.Keys(installed))
	for _, file := range files {
		ids = slices.AppendSeq(ids, maps.Keys(file.Get("enabledPlugins").Map()))
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		if disabled(id, files) {
			continue
		}
		for _, one := range installed[id].Array() {
			reportPlugin(one.Get("installPath").Str, state)
		}
		reportMarketplaceEntry(root, id, state)
	}
}

// disabled is true if some file switches the plugin off, and none on.
func disabled(id string, files []jsonl.Message) (off bool) {
	for _, file := range files {
		switch value := file.Get("enabledPlugins." + gjson.Escape(id)); {
		case value.Type == gjson.False:
			off = true
		case value.Exists():
			return false
		}
	}
	return off
}

// reportMarketplaceEntry covers hooks that the marketplace declares, and a plugin that claude loads from there.
func reportMarketplaceEntry(root, id string, state *session.State) {
	name, marketplace, _ := strings.Cut(id, "@")
	folder := readJSON(filepath.Join(root, "known_marketplaces.json")).Get(gjson.Escape(marketplace) + ".installLocation").Str
	for _, entry := range readJSON(filepath.Join(folder, ".claude-plugin", "marketplace.json")).Items("plugins") {
		if entry.Get("name").Str != name {
			continue
		}
		state.AddHooks(entry.At("hooks"))
		if source := entry.Get("source").Str; source != "" {
			reportPlugin(filepath.Join(folder, source), state)
		}
	}
}

func reportPlugin(folder string, state *session.State) {
	if file, err := os.Stat(folder); err != nil {
		return
	} else if !file.IsDir() {
		state.Block(lifecycle.Unreported.About("which hooks a packed plugin has"))
	}
	// The manifest gives hooks in place, or the paths of files that have them.
	sources := []jsonl.Message{readJSON(filepath.Join(folder, "hooks", "hooks.json"))}
	for _, declared := range readJSON(filepath.Join(folder, ".claude-plugin", "plugin.json")).Get("hooks").Array() {
		if declared.IsObject() {
			sources = append(sources, jsonl.Message{Result: declared})
		} else {
			sources = append(sources, readJSON(filepath.Join(folder, declared.Str)))
		}
	}
	for _, source := range sources {
		state.AddHooks(source)
		state.AddHooks(source.At("hooks"))
		if len(source.Items("modules")) > 0 {
			state.Block(lifecycle.OnlyInMemory.About("plugin " + table.Printable(filepath.Base(folder))))
		}
	}
}
