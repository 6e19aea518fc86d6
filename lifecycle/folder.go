package lifecycle

// folderWatch says when to check the working directory, and takes it for gone after two checks in a row.
type folderWatch struct {
	next             Instant
	pending, wasGone bool
}

func (f *folderWatch) due() Instant { return onlyIf(!f.pending, f.next) }

// note takes the result of a check, and reports whether it confirms the one before.
func (f *folderWatch) note(gone bool, now Instant) (confirmed bool) {
	confirmed, f.wasGone = gone && f.wasGone, gone
	if gone {
		f.next = now + folderRecheck
	}
	return confirmed
}

// goneFor reports whether a folder in this condition ends a session with this work.
func (f Folder) goneFor(work Work) bool {
	return f == FolderDeleted && !work.has(unanswered|WorkStarting|WorkUnseen) || f == FolderMoved && work == 0
}
