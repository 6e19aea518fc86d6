package setup

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"claude-leash/internal/setup/editor"
)

// Apply sets the wrapper in every editor, and makes the link. A step that fails does not stop the others, except
// that the start-up files need the link.
func (p Places) Apply(options Options) ([]Step, error) {
	if err := p.checkEncoding(); err != nil {
		return nil, err
	}
	return p.operate(options, func(o *operation) ([]Step, error) {
		var steps []Step
		for _, found := range p.Editors() {
			misplaced := o.record.misplaced(found)
			step := o.setWrapper(found, cmp.Or(modeIn(misplaced), o.Mode))
			if steps = append(steps, step); len(misplaced) > 0 && step.Outcome != Failed {
				steps = append(steps, o.revertMisplaced(misplaced))
			}
		}
		link := o.makeLink()
		if steps = append(steps, link); o.Shell && link.Outcome != Failed {
			steps = append(steps, o.editStartupFiles()...)
		}
		return steps, nil
	})
}

func (o *operation) setWrapper(found editor.Editor, mode PermissionMode) Step {
	step := Step{Name: found.Name, Path: found.SettingsPath}
	file, err := editor.Open(step.Path)
	if err != nil {
		return step.failed(err)
	}
	wrapper := file.Get(found.Key)
	setEarlier := o.record.wrote(step.Path, wrapper)
	switch {
	case IsLeash(wrapper, o.Leash):
		return step.as(AlreadySet)
	case wrapper == "" || setEarlier || isRemovedLeash(wrapper):
	case found.Key == editor.ZedExecutableKey:
		return step.failed(fmt.Errorf("%s has CLAUDE_CODE_EXECUTABLE set to %s; to keep that claude, rename the variable to CLAUDE_LEASH_CLAUDE",
			step.Path, wrapper))
	default:
		return step.failed(fmt.Errorf("%s has another wrapper, %s; remove it, or make it start %s with its arguments",
			step.Path, wrapper, o.Leash))
	}
	if err := file.Writable(); err != nil {
		return step.failed(fmt.Errorf("%w; set %s to %s yourself", err, found.Key, o.Leash))
	}

	wanted := []editor.Edit{{Key: found.Key, Value: o.Leash}}
	if mode != "" && found.Key == editor.WrapperKey && wrapper == "" && file.Get(editor.PermissionModeKey) == "" {
		wanted = append(wanted, editor.Edit{Key: editor.PermissionModeKey, Value: string(mode)})
	}
	for _, setting := range wanted {
		edit, err := file.Set(setting.Key, setting.Value)
		if err != nil {
			return step.failed(err)
		}
		step.Edits = append(step.Edits, edit)
	}

	entry := fileRecord{Editor: step.Name, Path: step.Path, Edits: step.Edits}
	if !file.Exists() {
		entry.Created = file.Target
	}
	next := o.record
	next.Files = append(slices.Clip(next.Files), entry)
	if err := o.commit(next, filepath.Dir(step.Path), file.Save); err != nil {
		return step.failed(err)
	}
	return step.as(Edited)
}

func (o *operation) makeLink() Step {
	step := Step{Name: shellName, Path: o.LinkPath()}
	target, err := os.Readlink(step.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err == nil && IsLeash(target, o.Leash):
		return step.as(AlreadySet)
	case err != nil || target != o.record.LinkTarget && filepath.Base(target) != leashName:
		return step.failed(fmt.Errorf("%s is not a link to the leash; move it away", step.Path))
	}
	next := o.record
	next.LinkTarget = o.Leash
	if err := o.commit(next, o.LinkFolder(), func() error { return renameio.Symlink(o.Leash, step.Path) }); err != nil {
		return step.failed(err)
	}
	return step.as(Linked)
}
