package relay

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/semaphore"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

const (
	// maxRequests is how many requests a runner works on at once.
	maxRequests = 128
	// requestTimeout is the longest that a request may take. It allows for a screenshot, for which
	// a browser has to load the game.
	requestTimeout = 3 * time.Minute
	// probeInterval is how often a runner must show that it is alive while a request waits for it.
	probeInterval = 2 * time.Second
)

// These are the methods of a Request.
const (
	Sighting   = "sighting"
	Screenshot = "screenshot"
	Video      = "video"
)

// Request asks for live data that only the runner that is playing an avatar has.
type Request struct {
	Method string `json:"method"`
	Avatar string `json:"avatar"`
	// File names a file of the video stream.
	File string `json:"file,omitempty"`
	// Timeout is set by Ask, from its context.
	Timeout time.Duration `json:"timeout"`
}

// Reply answers a Request. Data holds a screenshot's PNG or a file of the video stream.
type Reply struct {
	Sighting    avatar.Sighting `json:"sighting,omitzero"`
	ContentType string          `json:"content_type,omitempty"`
	Data        []byte          `json:"data,omitempty"`
}

// Handler answers the requests that reach one runner.
type Handler func(context.Context, Request) (Reply, error)

func requestSubject(runner string) string { return prefix + "holder." + runner }

// Ask sends a request to the runner with that id, which may be this one, and returns its reply.
func (r Relay) Ask(ctx context.Context, runner string, request Request) (reply Reply, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	deadline, _ := ctx.Deadline()
	request.Timeout = time.Until(deadline)
	body, _ := json.Marshal(request) // Strings and a number always encode.
	go r.cancelIfDead(ctx, runner, cancel)
	msg, err := r.Conn.RequestWithContext(ctx, requestSubject(runner), body)
	if err != nil {
		return reply, proto.Errorf(proto.Unavailable, "the runner that plays %s does not answer; try again shortly", request.Avatar)
	}
	decoded, err := wire.DecodeReply(msg)
	if err == nil {
		err = json.Unmarshal(decoded.Result, &reply)
	}
	return reply, err
}

// cancelIfDead probes a runner until ctx ends, and calls cancel when that gets no reply. Without it, a request
// to a runner that has died or frozen would wait for its whole time limit. Any reply will do, even an error.
func (r Relay) cancelIfDead(ctx context.Context, runner string, cancel func()) {
	defer cancel()
	for pause.For(ctx, probeInterval) == nil {
		if _, err := r.Conn.Request(requestSubject(runner), nil, 2*probeInterval); err != nil {
			return
		}
	}
}

// Serve answers the requests for a runner until ctx ends. It returns once it has subscribed.
func (r Relay) Serve(ctx context.Context, runner string, handle Handler) error {
	running := semaphore.NewWeighted(maxRequests)
	return r.subscribe(ctx, requestSubject(runner), func(msg *nats.Msg) {
		if !running.TryAcquire(1) {
			bus.Respond(msg, Reply{}, proto.Errorf(proto.Busy, "the runner is busy: try again shortly"))
			return
		}
		go func() {
			defer running.Release(1)
			reply, err := handle.decodeAndCall(ctx, msg.Data)
			bus.Respond(msg, reply, err)
		}()
	})
}

func (handle Handler) decodeAndCall(ctx context.Context, body []byte) (Reply, error) {
	var request Request
	if err := json.Unmarshal(body, &request); err != nil {
		return Reply{}, err
	}
	if !slices.Contains([]string{Sighting, Screenshot, Video}, request.Method) {
		return Reply{}, errors.New("the runner that plays this avatar is older than this one: upgrade it")
	}
	ctx, cancel := context.WithTimeout(ctx, min(request.Timeout, requestTimeout))
	defer cancel()
	return handle(ctx, request)
}
