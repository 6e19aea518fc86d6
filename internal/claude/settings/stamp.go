package settings

import (
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"path/filepath"
)

// maxStampedFiles bounds the cost of one Stamp.
const maxStampedFiles = 4096

// Files are the files and folders from which claude answers a poll. An awake claude follows their changes.
type Files []string

// Files lists them without touching the disk.
func (s Sources) Files() (paths Files) {
	if s.Folder == "" {
		return nil
	}
	for _, name := range [...]string{"settings.json", "settings.local.json", "CLAUDE.md", "skills", "commands", "agents", "output-styles"} {
		paths = append(paths, s.Config.Join(name), s.inProject(".claude", name))
	}
	for _, folder := range managedFolders {
		paths = append(paths, filepath.Join(folder, "managed-settings.json"))
	}
	return append(paths, s.inProject("CLAUDE.md"), s.inProject(".mcp.json"), s.Config.Join("plugins", "installed_plugins.json"))
}

// Stamp changes when one of the files is added, changed or removed. It reads the disk, and can block.
func (f Files) Stamp() uint64 {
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
