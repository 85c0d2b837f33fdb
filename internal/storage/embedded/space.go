package embedded

import (
	"fmt"
	"syscall"
)

// minFreeBytes is less than Postgres needs for a new data directory or for a few WAL files.
const minFreeBytes = 64 << 20

// explainFullDisk adds low disk space as the likely cause of a server's failure. The server's log may
// not mention the problem, because it is on the same disk.
func explainFullDisk(path string, failure error) error {
	var disk syscall.Statfs_t
	if syscall.Statfs(path, &disk) != nil {
		return failure
	}
	free := disk.Bavail * uint64(disk.Bsize)
	if free >= minFreeBytes {
		return failure
	}
	return fmt.Errorf("the disk that holds %s has only %d MiB of space left; free some, or choose another --data-dir\n%w",
		path, free>>20, failure)
}
