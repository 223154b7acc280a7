// Package output pages the output of console commands, which can be megabytes.
// The rest of a long output is kept for a while, because running a command again
// could repeat its effect or give other text.
package output

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/mc-rcon/internal/script/toolbox"
)

// These are the default and the smallest size of a page, in bytes of JSON. The contract of run_command
// repeats them.
const (
	DefaultPageBytes = wire.MaxResultBytes
	MinPageBytes     = 1_000
)

const (
	// fieldBytes is the room in a page for its own fields.
	fieldBytes = 300

	keepFor      = 10 * time.Minute
	maxKeptBytes = 32 << 20
	maxKept      = 256
)

// Request is the arguments of run_command and of the rcon script.
type Request struct {
	Command  string `json:"command"`
	Cursor   string `json:"cursor"`
	MaxBytes int    `json:"max_bytes"`
}

// Page is the result of a Request. The fields beside CommandResult are set only for an output of
// several pages.
type Page struct {
	toolbox.CommandResult
	TotalBytes int    `json:"total_bytes,omitempty"`
	NextCursor string `json:"next_cursor,omitempty"`
	Note       string `json:"note,omitempty"`
}

// A Pager keeps the long outputs of one server. Its zero value is ready, and it is safe for concurrent use.
type Pager struct {
	// WholeByDefault turns paging off unless a request sets MaxBytes. It is for a process that ends
	// after one call, and so cannot serve a cursor.
	WholeByDefault bool

	mu   sync.Mutex
	kept []*keptOutput // The oldest comes first.
}

type keptOutput struct {
	id      string
	caller  proto.Principal
	command string
	text    string
	private bool
	expiry  *time.Timer
}

// RunFunc runs a caller's command.
type RunFunc func(ctx context.Context, call toolbox.Call, command string) (toolbox.CommandResult, error)

// privacyWatcher notes whether an answer was marked private, so that its later pages are too.
type privacyWatcher struct {
	toolbox.Call
	private bool
}

func (w *privacyWatcher) MarkPrivate() {
	w.private = true
	w.Call.MarkPrivate()
}

// Page runs the request's command and returns the start of its output. With a
// cursor it runs nothing, and returns the next part of an output that the same caller got.
func (p *Pager) Page(ctx context.Context, call toolbox.Call, request Request, run RunFunc) (Page, error) {
	room, command := cmp.Or(request.MaxBytes, DefaultPageBytes)-fieldBytes, strings.TrimSpace(request.Command)
	if request.Cursor != "" {
		out, offset, err := p.find(call.Who(), request.Cursor, command)
		if err != nil {
			return Page{}, err
		}
		if out.private {
			call.MarkPrivate()
		}
		return out.page(offset, room), nil
	}
	if command == "" {
		return Page{}, proto.Errorf(proto.InvalidArguments, "The command is empty. Give command, or the cursor of an earlier result.")
	}
	watched := &privacyWatcher{Call: call}
	result, err := run(ctx, watched, command)
	undo, _ := wire.Marshal(result.Undo) // Strings and a boolean always encode.
	room = max(room-len(undo), MinPageBytes/10)
	if err != nil || p.WholeByDefault && request.MaxBytes == 0 || fittingLength(result.Output, room) == len(result.Output) {
		return Page{CommandResult: result}, err
	}
	out := &keptOutput{id: wire.NewID(), caller: call.Who(), command: command, text: result.Output, private: watched.private}
	p.keep(out)
	page := out.page(0, room)
	page.Undo = result.Undo
	return page, nil
}

func (o *keptOutput) page(offset, room int) Page {
	end := offset + fittingLength(o.text[offset:], room)
	page := Page{CommandResult: toolbox.CommandResult{Output: o.text[offset:end]}, TotalBytes: len(o.text)}
	if end < len(o.text) {
		page.NextCursor = fmt.Sprintf("%s.%d", o.id, end)
		page.Note = fmt.Sprintf("%d bytes follow. Pass next_cursor as cursor within %.0f minutes to read on; that does not run the command again.", len(o.text)-end, keepFor.Minutes())
	}
	return page
}

// fittingLength returns the length of the longest start of text that takes at most room bytes in a JSON string.
func fittingLength(text string, room int) int {
	for i, r := range text {
		switch {
		case r == '"', r == '\\', r == '\n', r == '\r', r == '\t':
			room -= len(`\n`)
		case r < ' ', r == '\u2028', r == '\u2029', r == utf8.RuneError:
			room -= len(`\u0000`)
		default:
			room -= utf8.RuneLen(r)
		}
		if room < 0 {
			return i
		}
	}
	return len(text)
}

// find returns the output and the offset that a cursor names. To any other caller, the output does not exist.
func (p *Pager) find(caller proto.Principal, cursor, command string) (*keptOutput, int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	id, digits, _ := strings.Cut(cursor, ".")
	i := slices.IndexFunc(p.kept, func(o *keptOutput) bool { return o.id == id && o.caller == caller })
	offset, err := strconv.Atoi(digits)
	if i < 0 || err != nil || offset < 0 || offset >= len(p.kept[i].text) {
		return nil, 0, proto.Errorf(proto.NotFound, "No output is kept for this cursor, and nothing was run. An output is kept for at most %.0f minutes, "+
			"and only for the caller who ran the command. Run the command again only if that is safe, with a larger max_bytes.", keepFor.Minutes())
	}
	if command != "" && command != p.kept[i].command {
		return nil, 0, proto.Errorf(proto.InvalidArguments, "The cursor belongs to another command, and nothing was run. Leave out cursor to run this one.")
	}
	return p.kept[i], offset, nil
}

// keep stores an output. Past the limits it drops the oldest outputs of the caller
// who holds the most, so that one caller's flood costs the others nothing.
func (p *Pager) keep(out *keptOutput) {
	p.mu.Lock()
	defer p.mu.Unlock()
	out.expiry = time.AfterFunc(keepFor, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.drop(out)
	})
	p.kept = append(p.kept, out)
	for {
		var total int
		held := map[proto.Principal]int{}
		for _, o := range p.kept {
			bytes := max(len(o.text), maxKeptBytes/maxKept)
			total += bytes
			held[o.caller] += bytes
		}
		older := p.kept[:len(p.kept)-1] // The new output stays, because its cursor is about to be returned.
		if total <= maxKeptBytes || len(older) == 0 {
			return
		}
		p.drop(slices.MaxFunc(older, func(a, b *keptOutput) int { return cmp.Compare(held[a.caller], held[b.caller]) }))
	}
}

func (p *Pager) drop(out *keptOutput) {
	out.expiry.Stop()
	p.kept = slices.DeleteFunc(p.kept, func(o *keptOutput) bool { return o == out })
}
