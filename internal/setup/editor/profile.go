package editor

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"claude-leash/internal/userfile"
)

type profile struct{ name, settingsPath string }

// profiles lists the profiles that do not take the wrapper from an editor's main settings.
func profiles(mainSettings string) []profile {
	if main, err := Open(mainSettings); err == nil && strings.Contains(main.withoutComments(allProfilesKey), quote(string(WrapperKey))) {
		return nil
	}
	user := filepath.Dir(mainSettings)
	storage, _ := userfile.Read(filepath.Join(user, "globalStorage", "storage.json"))
	var found []profile
	for _, stored := range gjson.Get(storage.Text, "userDataProfiles").Array() {
		// Older versions store the location as a URI object.
		location := cmp.Or(stored.Get("location").Str, filepath.Base(stored.Get("location.path").Str))
		if folder := filepath.Join(user, "profiles", location); filepath.IsLocal(location) && location != "." &&
			isFolder(folder) && !stored.Get("useDefaultFlags.settings").Bool() {
			found = append(found, profile{stored.Get("name").Str, filepath.Join(folder, settingsName)})
		}
	}
	return found
}

func (f *File) withoutComments(key Key) string {
	value := f.doc.valueOf(key)
	return f.doc.skeleton[value.StartOffset:value.EndOffset]
}
