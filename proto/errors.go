package proto

import (
	"errors"
	"fmt"
	"time"
)

// Code is the stable part of an error, for programs to branch on.
type Code string

// The error codes. Later releases may add more.
const (
	// InvalidArguments means that the caller must change the arguments.
	InvalidArguments Code = "invalid_arguments"
	// NotFound means that the tool, instance or thing named does not exist.
	NotFound Code = "not_found"
	// Forbidden means that the caller's role or scope is not enough.
	Forbidden Code = "forbidden"
	// ApprovalRequired means that an admin has been asked to approve the call. Nothing
	// was done. The same call succeeds, once, after the admin has approved it.
	ApprovalRequired Code = "approval_required"
	// NotConfigured means that the operator must change a setting first.
	NotConfigured Code = "not_configured"
	// Unavailable means that something needed is down. Nothing was done.
	Unavailable Code = "unavailable"
	// Busy means that too much is waiting. Nothing was done.
	Busy Code = "busy"
	// Conflict means that the request clashes with what already exists.
	Conflict Code = "conflict"
	// TooLarge means that a request or a result is past a limit.
	TooLarge Code = "too_large"
	// DeadlineExceeded means that time ran out and nothing was changed.
	DeadlineExceeded Code = "deadline_exceeded"
	// Canceled means that the call was withdrawn and nothing was changed.
	Canceled Code = "canceled"
	// OutcomeUnknown means that the action may or may not have happened.
	OutcomeUnknown Code = "outcome_unknown"
	// Failed is any other failure of the game or the handler.
	Failed Code = "failed"
	// Internal is a bug in a service. Its log has the detail.
	Internal Code = "internal"
)

// Error is a failed call, as its caller sees it.
type Error struct {
	Code Code `json:"code"`
	// Message tells a person or a model what went wrong and what to do next.
	Message string `json:"message"`
	// Approval is set with the code ApprovalRequired.
	Approval *Approval `json:"approval,omitempty"`

	cause error
}

// ErrDenied is wrapped by the Forbidden error that a handler gets for a call that an admin has denied.
var ErrDenied = errors.New("an admin denied this call")

// Approval identifies a request that an admin approve a call.
type Approval struct {
	ID string `json:"id"`
	// URL is the page on which an admin decides. It gives no authority by itself.
	URL     string    `json:"url"`
	Expires time.Time `json:"expires"`
}

// ApprovalOf returns the request that a failed call is waiting for, or nil if it waits for none.
func ApprovalOf(err error) *Approval {
	if coded, ok := errors.AsType[*Error](err); ok && coded.Code == ApprovalRequired {
		return coded.Approval
	}
	return nil
}

// Errorf returns an *Error. As with fmt.Errorf, %w keeps a cause.
func Errorf(code Code, format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: err.Error(), cause: err}
}

// Error returns the message.
func (e *Error) Error() string { return e.Message }

// Unwrap returns the cause. It does not cross the wire.
func (e *Error) Unwrap() error { return e.cause }

// CodeOf returns the code of the first *Error in err's chain. It is Failed if
// there is none, and empty if err is nil.
func CodeOf(err error) Code {
	if err == nil {
		return ""
	}
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded.Code
	}
	return Failed
}
