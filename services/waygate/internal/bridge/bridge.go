// Package bridge serves MCP over stdio by relaying each message to a front.
//
// It holds no tools and no roles, so a client on stdio gets exactly what it
// would get over HTTP, and its calls run concurrently.
package bridge

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/services/waygate/internal/client"
)

const (
	maxBodyBytes = 1 << 20
	// maxLineBytes is how much of an oversized message is read, to find the id for the error response.
	maxLineBytes = 16 << 20
	maxInFlight  = 512
	pingInterval = 2 * time.Second
)

// bridge relays the messages of one stdio client.
type bridge struct {
	front *client.Client
	// streams is the context of the notification streams, and ends when the input does. Calls outlive it.
	streams context.Context
	work    sync.WaitGroup

	outMu sync.Mutex
	out   io.Writer

	mu       sync.Mutex
	session  http.Header         // These are the session's headers, if the client sent initialize.
	inFlight map[string]*request // The key is the request's id.
}

// request is a request in flight. Requests are compared by pointer, since a client may reuse an id after its answer.
type request struct {
	id     string
	cancel context.CancelFunc
}

// message is a JSON-RPC message from the client.
type message struct {
	ID     mcp.RequestId   `json:"id"`
	Method mcp.MCPMethod   `json:"method"`
	Params json.RawMessage `json:"params"`

	raw     []byte
	request *request // It is set by start.
}

// Run relays until the input ends and every call is answered, or until ctx ends.
// With keepAlive it pings the front, so that a background Waygate does not stop for being idle.
func Run(ctx context.Context, front *client.Client, in io.Reader, out io.Writer, keepAlive bool) error {
	streams, stopStreams := context.WithCancel(ctx)
	defer stopStreams()
	b := &bridge{front: front, streams: streams, out: out, session: http.Header{}, inFlight: map[string]*request{}}
	if keepAlive {
		go pause.Repeat(streams, pingInterval, func() { _ = front.Ping(streams) }) // If the front has gone, the next request starts another.
	}

	done := make(chan error, 1)
	go func() { // It has its own goroutine, because a read of stdin cannot be interrupted.
		err := b.read(ctx, bufio.NewReader(in))
		stopStreams()
		b.work.Wait()
		b.endSession(ctx)
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return nil
	}
}

func (b *bridge) read(ctx context.Context, in *bufio.Reader) error {
	for {
		line, err := readLine(in)
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) > 0 {
			b.handle(ctx, line)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// readLine returns the next line, and discards the part of it that is past about maxLineBytes.
func readLine(in *bufio.Reader) (line []byte, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		if part, err = in.ReadSlice('\n'); len(line) < maxLineBytes {
			line = append(line, part...)
		}
	}
	return line, err
}

func (b *bridge) handle(ctx context.Context, line []byte) {
	m := message{raw: line}
	switch err := json.Unmarshal(line, &m); {
	case len(line) > maxBodyBytes:
		b.fail(m.ID, mcp.INVALID_REQUEST, "the message is over the limit of 1 MiB; send smaller arguments")
	case err != nil:
		b.fail(m.ID, mcp.PARSE_ERROR, "each line must be one JSON-RPC message: "+err.Error())
	case m.Method == mcp.MethodNotificationCancelled:
		b.cancel(m)
	case m.Method == mcp.MethodInitialize:
		b.initialize(ctx, m) // It is not run in the background, because later messages need its session.
	case m.ID.IsNil() || m.Method == "":
		// Notifications and responses get no answer, so a failure has nowhere to go.
		_ = b.front.Do(ctx, client.Exchange{Method: http.MethodPost, Header: b.header(m), Body: line, Passive: true, OnMessage: func(json.RawMessage) {}})
	case m.Method == mcp.MethodSubscriptionsListen:
		b.start(b.streams, m, b.listen)
	default:
		b.start(ctx, m, func(ctx context.Context, m message) { b.call(ctx, m, client.Exchange{OnMessage: b.write}) })
	}
}

// start runs a request in the background, where the client can cancel it.
func (b *bridge) start(ctx context.Context, m message, serve func(context.Context, message)) {
	ctx, cancel := context.WithCancel(ctx)
	m.request = &request{m.ID.String(), cancel}
	if err := b.track(m.request); err != nil {
		cancel()
		b.fail(m.ID, mcp.INVALID_REQUEST, err.Error())
		return
	}
	b.work.Go(func() {
		defer cancel()
		defer b.forget(m.request)
		serve(ctx, m)
	})
}

func (b *bridge) track(r *request) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.inFlight[r.id] != nil {
		return errors.New("this request id is in use; give each request its own")
	}
	if len(b.inFlight) >= maxInFlight {
		return errors.New("too many requests are waiting; try again when some have finished")
	}
	b.inFlight[r.id] = r
	return nil
}

// forget frees a request's id, unless another request has it by now.
func (b *bridge) forget(r *request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if r != nil && b.inFlight[r.id] == r {
		delete(b.inFlight, r.id)
	}
}

// cancel closes a request's HTTP connection, which cancels it in every revision of MCP.
func (b *bridge) cancel(m message) {
	var params struct {
		RequestID mcp.RequestId `json:"requestId"`
	}
	if json.Unmarshal(m.Params, &params) != nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if r := b.inFlight[params.RequestID.String()]; r != nil {
		r.cancel()
		delete(b.inFlight, r.id)
	}
}

// call relays a request. Unless it is cancelled, the client always gets an answer.
func (b *bridge) call(ctx context.Context, m message, x client.Exchange) {
	answered, deliver := false, x.OnMessage
	x.Method, x.Header, x.Body = http.MethodPost, b.header(m), m.raw
	x.OnMessage = func(raw json.RawMessage) {
		if methodOf(raw) == "" {
			answered = true
			b.forget(m.request) // The id must be free before the client sees the answer.
		}
		deliver(raw)
	}
	err := b.front.Do(ctx, x)
	if answered || ctx.Err() != nil {
		return
	}
	if err == nil {
		err = client.ErrBroken
	}
	b.forget(m.request)
	b.fail(m.ID, mcp.INTERNAL_ERROR, err.Error())
}

// header returns the HTTP headers that a message needs in its protocol revision.
func (b *bridge) header(m message) http.Header {
	var params struct {
		Meta *mcp.Meta `json:"_meta"`
	}
	_ = json.Unmarshal(m.Params, &params) // The front reports malformed parameters.
	if version := params.Meta.ProtocolVersion(); mcp.IsModernProtocol(version) {
		return client.ModernHeader(version, m.Method, m.Params)
	}
	return b.sessionHeader()
}

func methodOf(raw json.RawMessage) mcp.MCPMethod {
	var m struct{ Method mcp.MCPMethod }
	_ = json.Unmarshal(raw, &m) // The client package has checked that it is JSON.
	return m.Method
}

func (b *bridge) write(raw json.RawMessage) {
	b.outMu.Lock()
	defer b.outMu.Unlock()
	_, _ = b.out.Write(append(raw, '\n')) // A client that has gone has also closed the input, which ends Run.
}

func (b *bridge) send(value any) {
	raw, _ := json.Marshal(value) // Only mcp-go's own types are sent, and they always encode.
	b.write(raw)
}

func (b *bridge) fail(id mcp.RequestId, code int, reason string) {
	b.send(mcp.NewJSONRPCError(id, code, reason, nil))
}
