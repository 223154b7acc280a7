package snapshot

import (
	"os"
	"time"
)

// fileStamp returns no stamp, so every file is read for every snapshot. Windows may not update
// a file's times while the server keeps it open.
func fileStamp(*os.File) (stamp string, changed time.Time) { return "", time.Time{} }
