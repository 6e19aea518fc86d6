package editor

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"claude-leash/internal/userfile"
)

// profiles lists the profiles that do not take the wrapper from the editor's main settings.
func (e Editor) profiles() []Editor {
	if main, err := Open(e.SettingsPath); err == nil && strings.Contains(main.withoutComments(allProfilesKey), quote(string(WrapperKey))) {
		return nil
	}
	user := filepath.Dir(e.SettingsPath)
	storage, _ := userfile.Read(filepath.Join(user, "globalStorage", "storage.json"))
	var found []Editor
	for _, profile := range gjson.Get(storage.Text, "userDataProfiles").Array() {
		// Older versions store the location as a URI object.
		location := cmp.Or(profile.Get("location").Str, filepath.Base(profile.Get("location.path").Str))
		if folder := filepath.Join(user, "profiles", location); filepath.IsLocal(location) && location != "." &&
			isFolder(folder) && !profile.Get("useDefaultFlags.settings").Bool() {
			found = append(found, Editor{e.Name + ", profile " + profile.Get("name").Str, filepath.Join(folder, settingsName), e.Key})
		}
	}
	return found
}

func (f *File) withoutComments(key Key) string {
	value := f.doc.valueOf(key)
	return f.doc.skeleton[value.StartOffset:value.EndOffset]
}
