package state

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
)

// LogReader reads the log, oldest record first, and can go on where it left off.
type LogReader struct {
	Folder Folder
	// Rotated is true if the log has been cut, so that older records may be gone.
	Rotated bool

	file   *os.File
	offset int64
}

// Read calls visit with each record that it has not given before, and its line. It skips lines that a full disk has torn.
func (r *LogReader) Read(visit func(Record, []byte)) error {
	// This comes first, so that no record is missed if the log is rotated during the reading.
	current, err := os.Open(r.Folder.join(logName))
	if err != nil && !os.IsNotExist(err) {
		return err
	}
	if r.file == nil {
		if r.file, err = os.Open(r.Folder.join(oldLogName)); err != nil && !os.IsNotExist(err) {
			return err
		}
		r.Rotated = r.file != nil
	}
	if err := r.readOn(visit); err != nil || current == nil || sameFile(current, r.file) {
		current.Close()
		return err
	}
	r.Close()
	r.file, r.offset = current, 0
	return r.readOn(visit)
}

func (r *LogReader) readOn(visit func(Record, []byte)) error {
	if r.file == nil {
		return nil
	}
	for lines := bufio.NewReader(io.NewSectionReader(r.file, r.offset, 1<<62)); ; {
		line, err := lines.ReadBytes('\n')
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		r.offset += int64(len(line))
		if record := (Record{}); json.Unmarshal(line, &record) == nil && record.Event != "" {
			visit(record, line[:len(line)-1])
		}
	}
}

func sameFile(a, b *os.File) bool {
	first, _ := a.Stat()
	second, _ := b.Stat()
	return os.SameFile(first, second)
}

// Close lets go of the file.
func (r *LogReader) Close() { r.file.Close() }
