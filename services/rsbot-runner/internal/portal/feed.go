package portal

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
	"github.com/waygate/waygate/services/rsbot-runner/internal/manage/fleet"
	"github.com/waygate/waygate/services/rsbot-runner/internal/store"
)

// feedWriteTimeout is how long a write may block before the viewer is disconnected.
const feedWriteTimeout = 30 * time.Second

// feedStream is one viewer's server-sent events. The data of each is a JSON string:
//
//	entry  a line of the feed, as markup, with the id to resume from
//	part   markup that replaces the element of the same id
//	ping   nothing, when nothing else is new, so that the page notices a dead network
//	end    why no more will come
type feedStream struct {
	portal  *Portal
	request *request
	after   int64
	// parts is the markup last sent, by template.
	parts map[string]string
	// charted is the sum of the skills when the chart was last sent.
	charted avatar.Skill
	// notesRevision is that of the avatar's files when the notes were last sent.
	notesRevision int64
	pending       bytes.Buffer
}

// streamFeed serves an avatar's server-sent events until the viewer leaves or loses access.
func (p *Portal) streamFeed(v *request) error {
	after, err := strconv.ParseInt(cmp.Or(v.r.Header.Get("Last-Event-ID"), v.query("after"), "0"), 10, 64)
	if err != nil {
		return proto.Errorf(proto.InvalidArguments, "A feed resumes after the id of an entry, which is a number.")
	}
	// The subscription ends with the request.
	news, err := p.fleet.News(v.context(), v.viewer.scope(), v.avatarName())
	if err != nil {
		return err
	}
	owner := v.viewer.Owner
	if !p.limits.feeds.Acquire(owner) {
		return problem{http.StatusServiceUnavailable, "Too many feeds are open. Close some of the portal's tabs."}
	}
	defer p.limits.feeds.Release(owner)

	v.w.Header().Set("Content-Type", "text/event-stream")
	v.w.Header().Set("X-Accel-Buffering", "no") // This stops nginx from buffering the events.
	stream := feedStream{portal: p, request: v, after: after, parts: map[string]string{}}
	stream.run(news)
	return nil
}

// run sends what is new after each announcement, and at each recheck, until the viewer leaves.
func (s *feedStream) run(news <-chan struct{}) {
	ctx := s.request.context()
	recheck := time.NewTicker(s.portal.recheck)
	defer recheck.Stop()
	for {
		more, err := s.gather()
		if err != nil {
			s.end(err)
			return
		}
		if s.flush() != nil {
			return
		}
		if more {
			continue
		}
		select {
		case <-news:
		case <-recheck.C:
		case <-ctx.Done():
			return
		}
	}
}

// gather queues what is new, if the viewer may still see it.
func (s *feedStream) gather() (more bool, err error) {
	p, v := s.portal, s.request
	if v.viewer, err = p.identify(v.r); err != nil {
		return false, err
	}
	if err := s.gatherParts(); err != nil {
		return false, err
	}
	entries, err := p.store.Feed(v.context(), v.viewer.scope(), v.avatarName(), store.FeedQuery{After: s.after, Limit: feedPage})
	for _, entry := range entries {
		line, err := markup("entry", entry)
		if err != nil {
			return false, err
		}
		s.after = entry.ID
		fmt.Fprintf(&s.pending, "id: %d\n", entry.ID)
		s.queue("entry", line)
	}
	return len(entries) == feedPage, err
}

// gatherParts queues the parts of the page that have changed.
func (s *feedStream) gatherParts() error {
	live, err := s.portal.live(s.request)
	if err != nil {
		return err
	}
	if err := errors.Join(s.update("status", live), s.update("direction", live.Avatar), s.update("goals", live), s.update("spend", live.Spend)); err != nil {
		return err
	}
	if revision := live.Avatar.FilesRevision; revision != s.notesRevision {
		notes, err := s.portal.notes(s.request)
		if err := errors.Join(err, s.update("notes", notes)); err != nil {
			return err
		}
		s.notesRevision = revision
	}
	// Send the chart only when the skills have changed, because it needs a week of samples from the
	// database.
	seen := live.Avatar.Sighting
	if seen == nil || fleet.SkillNamed(seen.Skills, fleet.Overall) == s.charted {
		return nil
	}
	s.charted = fleet.SkillNamed(seen.Skills, fleet.Overall)
	progress, err := s.portal.progress(s.request, live.Avatar)
	if err != nil {
		return err
	}
	return s.update("progress", progress)
}

// update queues a part of the page, unless the viewer has it as it is.
func (s *feedStream) update(template string, view any) error {
	part, err := markup(template, view)
	if err == nil && part != s.parts[template] {
		s.parts[template] = part
		s.queue("part", part)
	}
	return err
}

// end tells a viewer that they have lost access, if that is the cause. After any other error, the browser connects
// again by itself.
func (s *feedStream) end(cause error) {
	switch s.portal.report(s.request, cause).Status {
	case http.StatusUnauthorized:
		s.queue("end", "Signed out")
	case http.StatusForbidden:
		s.queue("end", "Suspended")
	case http.StatusNotFound:
		s.queue("end", "Deleted")
	}
	_ = s.flush() // This fails only if the viewer has gone.
}

func (s *feedStream) queue(event, text string) {
	data, _ := wire.Marshal(text) // A string always encodes.
	fmt.Fprintf(&s.pending, "event: %s\ndata: %s\n\n", event, data)
}

func (s *feedStream) flush() error {
	if s.pending.Len() == 0 {
		s.queue("ping", "") // This also keeps proxies from closing a quiet feed.
	}
	control := http.NewResponseController(s.request.w)
	if err := control.SetWriteDeadline(time.Now().Add(feedWriteTimeout)); err != nil {
		return err
	}
	if _, err := s.pending.WriteTo(s.request.w); err != nil {
		return err
	}
	return control.Flush()
}
