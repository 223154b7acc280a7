package admin

import (
	"strings"
	"time"

	"github.com/waygate/waygate/internal/wire"
)

// The front answers these requests about approvals and notifications.
const (
	ListApprovals     Op[None, Approvals]         = "wg.admin.front.approvals"
	DecideApproval    Op[Decision, Approval]      = "wg.admin.front.decide-approval"
	TestNotifications Op[None, NotificationTests] = "wg.admin.front.test-notifications"
	NotificationKinds Op[None, Kinds]             = "wg.admin.front.notification-kinds"
)

// Approval is a request that an admin approve one call. It is also the stored form.
type Approval struct {
	ID    string            `json:"id"`
	Spoke wire.Address      `json:"spoke"`
	Call  wire.ApprovalCall `json:"call"`
	// TokenSHA256 is the digest of the token that asked, if a token did. A later token with the same name has another.
	TokenSHA256 string             `json:"token_sha256,omitempty"`
	State       wire.ApprovalState `json:"state"`
	Created     time.Time          `json:"created"`
	// Expires is the deadline for a decision or, once the call is approved, for making the call.
	Expires   time.Time `json:"expires"`
	DecidedBy string    `json:"decided_by,omitempty"`
	// UsedBy is the attempt that used the approval.
	UsedBy string `json:"used_by,omitempty"`
}

// Approvals lists the recent requests, newest first.
type Approvals struct {
	Approvals []Approval `json:"approvals"`
}

// Decision approves or denies a request.
type Decision struct {
	ID      string `json:"id"`
	Approve bool   `json:"approve"`
}

// NotificationTests says how a test message to each destination went.
type NotificationTests struct {
	Tests []NotificationTest `json:"tests"`
}

// NotificationTest is the outcome for one destination. Neither field holds a secret.
type NotificationTest struct {
	Destination string `json:"destination"`
	Error       string `json:"error,omitempty"`
}

// Kinds lists the kinds of notification that the front and the connected games have.
type Kinds struct {
	Kinds []Kind `json:"kinds"`
	// Unknown lists the names in the settings that match none of them.
	Unknown []string `json:"unknown,omitempty"`
	// Destinations lists every destination, with the error of this front's last message to it if that failed.
	Destinations []NotificationTest `json:"destinations,omitempty"`
}

// Warning returns a sentence about the Unknown names, or "" if there are none.
func (k Kinds) Warning() string {
	if len(k.Unknown) == 0 {
		return ""
	}
	return "the notification settings name kinds that no connected game has: " + strings.Join(k.Unknown, ", ") + "; `waygate notify kinds` lists the real ones"
}

// Kind is one kind of notification.
type Kind struct {
	Name    string `json:"name"`
	Title   string `json:"title"`
	Default bool   `json:"default"`
	// Destinations holds the positions in WAYGATE_NOTIFY, from 1, of those that get it.
	Destinations []int `json:"destinations"`
}
