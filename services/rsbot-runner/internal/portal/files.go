package portal

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/web"
	"github.com/waygate/waygate/proto"
	"github.com/waygate/waygate/services/rsbot-runner/internal/game/video"
	"github.com/waygate/waygate/services/rsbot-runner/internal/sandbox/workspace"
)

// maxNoteBytes is how much of each note an avatar's page holds.
const maxNoteBytes = 16 << 10

var noteFiles = []struct{ path, about string }{
	{workspace.TaskFile, "direction and goals"},
	{workspace.LabLogFile, "lessons learnt"},
	{workspace.FriendsFile, "players it has met"},
}

type notesView struct {
	Avatar string
	Notes  []noteView
}

type noteView struct {
	Name, About, Text string
	// Cut is true if Text is only the end of the note, where the newest entries are.
	Cut bool
	// Problem is why the text may show wrongly.
	Problem error
}

// notes returns the end of each of the avatar's three notes.
func (p *Portal) notes(v *request) (notesView, error) {
	view := notesView{Avatar: v.avatarName()}
	for _, note := range noteFiles {
		content, err := p.store.File(v.context(), v.viewer.scope(), v.avatarName(), note.path)
		if err != nil && proto.CodeOf(err) != proto.NotFound {
			return view, err
		}
		end := workspace.LastLines(string(content), maxNoteBytes)
		view.Notes = append(view.Notes, noteView{
			Name: path.Base(note.path), About: note.about,
			Text: strings.TrimSpace(end), Cut: len(end) < len(content), Problem: workspace.CheckNote(content),
		})
	}
	return view, nil
}

func (p *Portal) serveNote(v *request) error {
	for _, note := range noteFiles {
		if path.Base(note.path) == v.r.PathValue("note") {
			content, err := p.store.File(v.context(), v.viewer.scope(), v.avatarName(), note.path)
			if err != nil {
				return err
			}
			return v.send("text/plain; charset=utf-8", content)
		}
	}
	return errNoPage
}

func (p *Portal) serveVideo(v *request) error {
	part, err := p.fleet.Video(v.context(), v.viewer.scope(), v.avatarName(), v.r.PathValue("file"))
	if code := proto.CodeOf(err); code == proto.Unavailable || code == proto.Busy {
		// Return a problem, which is not logged. The video player asks every second until there is
		// a picture, so this error is routine.
		return problemOf(err)
	}
	if err != nil {
		return err
	}
	return v.send(part.ContentType, part.Data)
}

func (p *Portal) serveScreenshot(v *request) error {
	picture, err := p.fleet.Screenshot(v.context(), v.viewer.scope(), v.avatarName())
	if err != nil {
		return err
	}
	return v.send("image/png", picture)
}

// send answers with a file. It honours range requests, which Safari makes for video.
func (v *request) send(contentType string, content []byte) error {
	v.w.Header().Set("Content-Type", contentType)
	http.ServeContent(v.w, v.r, "", time.Time{}, bytes.NewReader(content))
	return nil
}

var (
	//go:embed assets/style.css
	styleSheet string
	//go:embed assets/portal.js
	pageScript []byte
)

var assets = map[string]asset{
	"style.css": newAsset("text/css; charset=utf-8", []byte(web.BaseStyle+styleSheet)),
	"portal.js": newAsset("text/javascript; charset=utf-8", pageScript),
	"player.js": newAsset("text/javascript; charset=utf-8", video.Player),
	"icon.svg":  newAsset("image/svg+xml", web.Icon),
}

// asset is a static file. Its version is a hash of its content.
type asset struct {
	contentType, version string
	content              []byte
}

func newAsset(contentType string, content []byte) asset {
	digest := sha256.Sum256(content)
	return asset{contentType: contentType, version: fmt.Sprintf("%x", digest[:6]), content: content}
}

// assetPath returns an asset's URL. That changes with the content, so that browsers can cache it for good.
func assetPath(name string) string { return "/assets/" + name + "?v=" + assets[name].version }

func serveAsset(v *request) error {
	found, ok := assets[v.r.PathValue("asset")]
	if !ok {
		return errNoPage
	}
	// Allow caching only if this is the version that was asked for. During an upgrade, a page from
	// one runner may ask another for a version that it lacks.
	if v.query("v") == found.version {
		v.w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	return v.send(found.contentType, found.content)
}
