package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Options steer Apply and Undo.
type Options struct {
	Mode   PermissionMode // for editors that get the wrapper now and have no mode; "" leaves the mode alone
	Shell  bool           // also edit the shells' start-up files
	Zed    bool           // also give Zed the leash, which breaks its agent in remote projects
	DryRun bool
}

type operation struct {
	Options
	Places
	record record
}

func (p Places) operate(options Options, steps func(*operation) ([]Step, error)) ([]Step, error) {
	unlock, err := p.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	record, err := loadRecord(p.recordPath())
	if err != nil {
		return nil, err
	}
	return steps(&operation{options, p, record})
}

// commit saves the record as it will be, makes the change in folder, and takes the record back if that fails.
func (o *operation) commit(next record, folder string, change func() error) error {
	if o.DryRun {
		return nil
	}
	for _, needed := range []string{o.ownFolder(), folder} {
		if err := o.makeFolder(needed); err != nil {
			return err
		}
	}
	next.Folders = o.record.Folders
	if err := next.save(o.recordPath()); err != nil {
		return fmt.Errorf("cannot keep the record for --undo: %w", err)
	}
	if err := change(); err != nil {
		return errors.Join(err, o.record.save(o.recordPath()))
	}
	o.record = next
	return nil
}

// makeFolder is os.MkdirAll that notes what it makes.
func (o *operation) makeFolder(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := o.makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o755); err != nil {
		return err
	}
	o.record.Folders = append(o.record.Folders, path)
	return nil
}

func (o *operation) perform(step Step, change func() error) Step {
	if o.DryRun {
		return step
	}
	if err := change(); err != nil {
		return step.failed(err)
	}
	return step
}
