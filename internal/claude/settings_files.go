package claude

import (
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"path/filepath"
)

// maxStampedFiles bounds the cost of one Stamp.
const maxStampedFiles = 4096

// SettingsFiles are the files and folders from which claude answers a poll. An awake claude follows their changes.
type SettingsFiles []string

// WatchSettings says where this run's claude keeps its settings, so that no poll is answered from before a change to them.
func (c *Conversation) WatchSettings(config ConfigFolder, launchFolder string) {
	c.config, c.launchFolder = config, launchFolder
}

// SettingsFiles lists them without touching the disk.
func (c *Conversation) SettingsFiles() (paths SettingsFiles) {
	if c.launchFolder == "" {
		return nil
	}
	project := c.launchFolder
	if root := c.invocation.options.value("--project-config-root"); root != "" {
		project = root
	}
	for _, name := range [...]string{"settings.json", "settings.local.json", "CLAUDE.md", "skills", "commands", "agents", "output-styles"} {
		paths = append(paths, c.config.Join(name), filepath.Join(project, ".claude", name))
	}
	return append(paths, filepath.Join(project, "CLAUDE.md"), filepath.Join(project, ".mcp.json"), c.config.Join("plugins", "installed_plugins.json"),
		"/etc/claude-code/managed-settings.json", "/Library/Application Support/ClaudeCode/managed-settings.json")
}

// Stamp changes when one of the files is added, changed or removed. It reads the disk, and can block.
func (f SettingsFiles) Stamp() uint64 {
	hash, left := fnv.New64a(), maxStampedFiles
	for _, path := range f {
		// A skill is a file in a folder of its own.
		stampPath(hash, path, 2, &left)
	}
	return hash.Sum64()
}

func stampPath(to io.Writer, path string, depth int, left *int) {
	file, err := os.Stat(path)
	if err != nil {
		return
	}
	fmt.Fprintln(to, path, file.Size(), file.ModTime().UnixNano())
	if !file.IsDir() || depth == 0 {
		return
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if *left--; *left < 0 {
			return
		}
		stampPath(to, filepath.Join(path, entry.Name()), depth-1, left)
	}
}

// NoteStamp takes the files' stamp, at each start of claude and before a poll is answered in its place.
func (c *Conversation) NoteStamp(stamp uint64) {
	if stamp != c.stamp {
		c.stamp = stamp
		c.replies.clear()
	}
}

// CanAnswerPolls reports whether any reply is on record.
func (c *Conversation) CanAnswerPolls() bool { return len(c.replies.byRequest) > 0 }
