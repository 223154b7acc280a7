//go:build !linux

package scheduler

import "io/fs"

// fileID returns the file's name. It exists so that the package builds on systems other than Linux.
func fileID(info fs.FileInfo) string { return info.Name() }
