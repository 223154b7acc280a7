package sandbox

import "fmt"

// ExitError says that the command failed. Death by a signal is 128 plus its number.
type ExitError struct{ Code int }

func (e *ExitError) Error() string { return fmt.Sprintf("exit status %d", e.Code) }

// Resource is something that Limits caps.
type Resource string

// These are the resources.
const (
	Memory    Resource = "memory"
	Processes Resource = "processes"
	Disk      Resource = "disk"
)

// LimitError says that the sandbox was ended, or not started, for using too much.
type LimitError struct {
	Resource Resource
	// Limit is in bytes, or a count for Processes.
	Limit int64
	// Cause is set when the use could not be measured, which counts as too much.
	Cause error
}

func (e *LimitError) Error() string {
	if e.Cause != nil {
		return fmt.Sprintf("%s: %v", e.Advice(), e.Cause)
	}
	return e.Advice() + ", or raise " + map[Resource]string{Processes: "RSBOT_PROCESSES", Memory: "RSBOT_MEMORY_MB", Disk: "RSBOT_DISK_MB"}[e.Resource]
}

// Advice is the part of the error that is for the agent, without the host's settings or paths.
func (e *LimitError) Advice() string {
	switch {
	case e.Cause != nil:
		return fmt.Sprintf("the sandbox's %s could not be measured", e.Resource)
	case e.Resource == Processes:
		return fmt.Sprintf("the sandbox ran more than %d processes and threads: run fewer at once", e.Limit)
	case e.Resource == Memory:
		return fmt.Sprintf("the sandbox used more than %d MB of memory: run fewer scripts at once", e.Limit>>20)
	}
	return fmt.Sprintf("the workspace took more than %d MB of disk: keep fewer files", e.Limit>>20)
}

// SetupError says that the sandbox could not be made, so the command never ran.
type SetupError struct {
	Cause string
	// Fix is empty when the cause is not a known one.
	Fix string
}

func (e *SetupError) Error() string {
	if e.Fix == "" {
		return "cannot make the sandbox: " + e.Cause
	}
	return "cannot make the sandbox: " + e.Cause + ". To fix it, " + e.Fix
}
