package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/hub"
)

const (
	chunkBytes  = 128 << 10
	stepTimeout = 30 * time.Second
	// restoreTimeout covers the server's work after a snapshot's last chunk.
	restoreTimeout = 10 * time.Minute
	maxLater       = 100_000
)

// streamFile is the content of a stream's NAME.json in an archive. Beside it is NAME.snapshot, as
// nats-server makes it.
type streamFile struct {
	Config jetstream.StreamConfig `json:"config"`
	State  jetstream.StreamState  `json:"state"`
	// Later is what was written during the snapshot. The server leaves out a key
	// that is overwritten before its turn, so without this the key would be lost.
	Later []message `json:"later,omitempty"`
}

type message struct {
	Subject string      `json:"subject"`
	Header  nats.Header `json:"header,omitempty"`
	Data    []byte      `json:"data"`
}

// saveStreams copies all of Waygate's streams into dir, and returns their names.
func saveStreams(ctx context.Context, js jetstream.JetStream, dir string) ([]string, error) {
	names, err := ownStreams(ctx, js)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
		return nil, err
	}
	for _, name := range names {
		if err := saveStream(ctx, js, name, filepath.Join(dir, name)); err != nil {
			return nil, bus.Explain(js.Conn(), fmt.Errorf("copy stream %s: %w", name, err))
		}
	}
	return names, nil
}

func ownStreams(ctx context.Context, js jetstream.JetStream) ([]string, error) {
	var names []string
	all := js.StreamNames(ctx)
	for name := range all.Name() {
		if hub.OwnsStream(name) {
			names = append(names, name)
		}
	}
	if err := all.Err(); err != nil {
		return nil, bus.Explain(js.Conn(), fmt.Errorf("list the streams: %w", err))
	}
	return slices.Sorted(slices.Values(names)), nil
}

func saveStream(ctx context.Context, js jetstream.JetStream, name, base string) error {
	out, err := os.OpenFile(base+".snapshot", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	saved, err := download(ctx, js.Conn(), name, out)
	if err := errors.Join(err, out.Close()); err != nil {
		return err
	}
	if saved.Config.MaxMsgsPerSubject > 0 {
		if saved.Later, err = readAfter(ctx, js, name, saved.State.LastSeq); err != nil {
			return err
		}
	}
	text, err := json.Marshal(saved)
	if err != nil {
		return err
	}
	return os.WriteFile(base+".json", text, 0o600)
}

func download(ctx context.Context, conn *nats.Conn, name string, w io.Writer) (saved streamFile, err error) {
	chunks, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return saved, err
	}
	defer chunks.Unsubscribe() //nolint:errcheck // a closed connection has no subscriptions
	request := struct {
		DeliverSubject string `json:"deliver_subject"`
		ChunkSize      int    `json:"chunk_size"`
	}{chunks.Subject, chunkBytes}
	if err := ask(ctx, conn, "$JS.API.STREAM.SNAPSHOT."+name, request, &saved); err != nil {
		return saved, err
	}
	for {
		step, cancel := context.WithTimeout(ctx, stepTimeout)
		chunk, err := chunks.NextMsgWithContext(step)
		cancel()
		if err != nil {
			return saved, err
		}
		if len(chunk.Data) == 0 {
			if status := chunk.Header.Get("Status"); status != "" && status != "204" {
				return saved, fmt.Errorf("the server gave up: %s %s", status, chunk.Header.Get("Description"))
			}
			return saved, nil
		}
		if _, err = w.Write(chunk.Data); err == nil && chunk.Reply != "" {
			err = chunk.Respond(nil)
		}
		if err != nil {
			return saved, err
		}
	}
}

// readAfter returns the newest message of each subject that was written after a sequence. It reads until it
// has caught up with the stream, so the backup shows the stream as of that moment.
func readAfter(ctx context.Context, js jetstream.JetStream, name string, sequence uint64) (later []message, err error) {
	stream, err := js.Stream(ctx, name)
	if err != nil {
		return nil, err
	}
	for range maxLater {
		msg, err := stream.GetMsg(ctx, sequence+1, jetstream.WithGetMsgSubject(">"))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return later, nil
		}
		if err != nil {
			return nil, err
		}
		for key := range msg.Header {
			if strings.HasPrefix(key, "Nats-Expected-") {
				// Such a condition was true only when the message was first written.
				delete(msg.Header, key)
			}
		}
		later = slices.DeleteFunc(later, func(m message) bool { return m.Subject == msg.Subject })
		later, sequence = append(later, message{msg.Subject, msg.Header, msg.Data}), msg.Sequence
	}
	return nil, errors.New("it changes faster than it can be read: stop Waygate, and back it up then")
}

// loadStreams creates the named streams from their files in dir.
func loadStreams(ctx context.Context, storage hubstore.Storage, dir string, names []string) error {
	for _, name := range names {
		if err := loadStream(ctx, storage, filepath.Join(dir, name)); err != nil {
			return bus.Explain(storage.JS.Conn(), fmt.Errorf("restore stream %s: %w", name, err))
		}
	}
	return nil
}

func loadStream(ctx context.Context, storage hubstore.Storage, base string) error {
	var saved streamFile
	text, err := os.ReadFile(base + ".json")
	if err == nil {
		err = json.Unmarshal(text, &saved)
	}
	if err != nil {
		return err
	}
	snapshot, err := os.Open(base + ".snapshot")
	if err != nil {
		return err
	}
	defer snapshot.Close()
	if err := upload(ctx, storage.JS.Conn(), streamFile{Config: storage.Place(saved.Config), State: saved.State}, snapshot); err != nil {
		return err
	}
	for _, m := range saved.Later {
		if _, err := storage.JS.PublishMsg(ctx, &nats.Msg{Subject: m.Subject, Header: m.Header, Data: m.Data}); err != nil {
			return err
		}
	}
	return nil
}

func upload(ctx context.Context, conn *nats.Conn, stream streamFile, snapshot io.Reader) error {
	var accepted struct {
		DeliverSubject string `json:"deliver_subject"`
	}
	if err := ask(ctx, conn, "$JS.API.STREAM.RESTORE."+stream.Config.Name, stream, &accepted); err != nil {
		return err
	}
	for chunk := make([]byte, chunkBytes); ; {
		n, err := snapshot.Read(chunk)
		if errors.Is(err, io.EOF) {
			_, err = exchange(ctx, conn, accepted.DeliverSubject, nil, restoreTimeout)
			return err
		}
		if err == nil {
			_, err = exchange(ctx, conn, accepted.DeliverSubject, chunk[:n], stepTimeout)
		}
		if err != nil {
			return err
		}
	}
}

// ask makes a JetStream request for which the library has no method.
func ask(ctx context.Context, conn *nats.Conn, subject string, request, answer any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	if body, err = exchange(ctx, conn, subject, body, stepTimeout); err != nil {
		return err
	}
	return json.Unmarshal(body, answer)
}

func exchange(ctx context.Context, conn *nats.Conn, subject string, body []byte, timeout time.Duration) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	reply, err := conn.RequestWithContext(ctx, subject, body)
	if err != nil {
		return nil, err
	}
	var answer struct {
		Error *jetstream.APIError `json:"error"`
	}
	if json.Unmarshal(reply.Data, &answer) == nil && answer.Error != nil {
		return nil, answer.Error
	}
	return reply.Data, nil
}
