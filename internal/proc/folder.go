package proc

import "syscall"

// Reachable is false only on proof that the folder's path no longer leads to it.
func (f Folder) Reachable() bool {
	var stat syscall.Stat_t
	if err := syscall.Stat(f.Path, &stat); err != nil {
		return f.Path == "" || err != syscall.ENOENT && err != syscall.ENOTDIR
	}
	return uint64(stat.Dev) == f.Device && stat.Ino == f.Inode
}
