package modelproxy

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// newRedactor returns a replacer that takes a secret out of text, whether it is plain, in JSON or in a URL.
func newRedactor(secret string) *strings.Replacer {
	if secret == "" {
		return strings.NewReplacer()
	}
	const mark = "[credential]"
	escaped, _ := json.Marshal(secret) // A string always encodes.
	return strings.NewReplacer(
		secret, mark,
		strings.Trim(string(escaped), `"`), mark,
		strings.ReplaceAll(secret, "/", `\/`), mark,
		url.QueryEscape(secret), mark,
	)
}

// relay passes a successful answer on, and shows it to the meter.
func (p *Proxy) relay(w http.ResponseWriter, response *http.Response, meter *meter) error {
	p.copyHeaders(w.Header(), response.Header, answerHeaders)
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return p.relayStream(w, response.Body, meter)
	}
	meter.heard = true // The model has done its work, even if the body is then lost.
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxBodyBytes))
	if err != nil {
		fail(w, http.StatusBadGateway, "the provider's answer was cut short, or is over 8 MB")
		return err
	}
	p.OnActivity()
	text, answer := p.secret.Replace(string(body)), parseChunk(body)
	// Reject a web page or an error that comes with status 200, as some servers send for a wrong
	// path. If it were passed on, opencode would retry several times a second.
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") || answer.Error != nil {
		meter.failed = true
		p.reject(w, "the answer is not from a model; check the provider's URL. "+messageIn(text))
		return nil
	}
	meter.whole(answer.Usage, len(body))
	_, err = io.WriteString(w, text)
	return err
}

// relayStream passes on a stream of events, each line as it comes. A secret has no line break, so redacting line
// by line cannot miss one.
func (p *Proxy) relayStream(w http.ResponseWriter, stream io.Reader, meter *meter) error {
	client := http.NewResponseController(w)
	if err := client.Flush(); err != nil {
		return err
	}
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, maxBodyBytes)
	for lines.Scan() {
		if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok {
			p.OnActivity()
			if meter.event(bytes.TrimSpace(data)) {
				p.reportStreamedFailure(string(data))
			}
			if !meter.failed {
				p.health.answered(http.StatusOK, nil)
			}
		}
		if _, err := io.WriteString(w, p.secret.Replace(lines.Text())+"\n"); err != nil {
			return err
		}
		if len(lines.Bytes()) > 0 {
			continue // An event ends with an empty line.
		}
		if err := client.Flush(); err != nil {
			return err
		}
	}
	meter.ended = meter.ended || lines.Err() == nil
	return lines.Err()
}
