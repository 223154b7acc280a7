// Package osrsweb simulates the public services that osrs-state reads: the
// OSRS Wiki's API, prices, quest table and combat data, Wise Old Man and the official hiscores.
package osrsweb

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Service is one of the six simulated services. Its value is the name of the setting that points
// at it.
type Service string

// These are the services.
const (
	Prices   Service = "OSRS_PRICES_URL"
	Quests   Service = "OSRS_QUESTS_URL"
	WOM      Service = "OSRS_WOM_URL"
	Hiscores Service = "OSRS_HISCORES_URL"
	Combat   Service = "OSRS_COMBAT_URL"
	Wiki     Service = "OSRS_WIKI_URL"
)

const (
	pricesPath   = "/api/v2/osrs"
	questsPath   = "/w/Module:Questreq/data"
	womPath      = "/v2"
	hiscoresPath = "/m=hiscore_oldschool"
	combatPath   = "/osrs-dps/cdn/json/"
	wikiPath     = "/api.php"
)

// A Fault is a way in which a service fails.
type Fault int

// These are the faults.
const (
	Healthy Fault = iota
	// Outage answers with status 503.
	Outage
	// Disconnect closes the connection without an answer.
	Disconnect
	// RateLimited answers with status 429 and Retry-After: 120.
	RateLimited
	// Maintenance answers with status 200 and a web page.
	Maintenance
	// Throttled answers with status 200 and neither rows nor an error, as the wiki does after too
	// many queries.
	Throttled
)

// A Request is one that the server received.
type Request struct {
	Service   Service
	Method    string
	URL       string // URL is the path and the query.
	UserAgent string
}

// A Server answers for all the services on one loopback port.
type Server struct {
	http *http.Server
	url  string

	mu         sync.Mutex
	now        func() time.Time
	faults     map[Service]Fault
	requests   []Request
	items      []Item
	questTable string
	players    map[string]Player
	combat     map[string][]byte // combat is keyed by file name.
	buckets    map[string][]Row
	pages      map[string]string
	womWindow  time.Time
	womCount   int
}

// Start serves a small made-up world, until Close.
func Start() (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{
		url: "http://" + listener.Addr().String(), now: time.Now,
		faults: map[Service]Fault{}, players: map[string]Player{},
		items: SampleItems(), questTable: sampleQuests,
		combat: sampleCombatFiles(), buckets: sampleBuckets(), pages: samplePages(),
	}
	s.SetPlayer(SamplePlayer())
	s.http = &http.Server{Handler: http.HandlerFunc(s.serve), ReadHeaderTimeout: time.Minute}
	go func() { _ = s.http.Serve(listener) }() // Serve returns when Close is called.
	return s, nil
}

// Close stops the server. Connections are refused from then on.
func (s *Server) Close() { _ = s.http.Close() }

// Settings returns the settings that point Waygate at this server.
func (s *Server) Settings() map[string]string {
	return map[string]string{
		string(Prices):   s.url + pricesPath,
		string(Quests):   s.url + questsPath + "?action=raw",
		string(WOM):      s.url + womPath,
		string(Hiscores): s.url,
		string(Combat):   s.url + combatPath,
		string(Wiki):     s.url + wikiPath,
	}
}

// SetClock replaces time.Now.
func (s *Server) SetClock(now func() time.Time) { s.change(func() { s.now = now }) }

// Fail makes a service fail in one way, until it is set Healthy again.
func (s *Server) Fail(service Service, fault Fault) { s.change(func() { s.faults[service] = fault }) }

// SetItems replaces the item list and its prices.
func (s *Server) SetItems(items []Item) { s.change(func() { s.items = items }) }

// SetQuestTable replaces the Lua source of the quest table.
func (s *Server) SetQuestTable(lua string) { s.change(func() { s.questTable = lua }) }

// SetPlayer adds or replaces a player.
func (s *Server) SetPlayer(p Player) { s.change(func() { s.players[foldName(p.Name)] = p }) }

// Requests returns all that the server has received, whatever the method.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Writes returns the requests other than GET. Waygate must never send one.
func (s *Server) Writes() []Request {
	return slices.DeleteFunc(s.Requests(), func(r Request) bool { return r.Method == http.MethodGet })
}

func (s *Server) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
}

var libraryAgent = regexp.MustCompile(`(?i)^(go-http-client|python|java|curl|apache-httpclient|restsharp|node|axios|okhttp|$)`)

// route returns the service that a path belongs to, and its handler.
func (s *Server) route(path string) (Service, http.HandlerFunc) {
	switch {
	case strings.HasPrefix(path, "/w/"):
		return Quests, s.serveQuests
	case strings.HasPrefix(path, womPath+"/"):
		return WOM, s.serveWOM
	case strings.HasPrefix(path, hiscoresPath):
		return Hiscores, s.serveHiscores
	case strings.HasPrefix(path, combatPath):
		return Combat, s.serveCombat
	case path == wikiPath:
		return Wiki, s.serveWiki
	}
	return Prices, s.servePrices
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	service, handle := s.route(r.URL.Path)
	var fault Fault
	s.change(func() {
		s.requests = append(s.requests, Request{service, r.Method, r.URL.RequestURI(), r.UserAgent()})
		fault = s.faults[service]
	})
	switch {
	case fault != Healthy:
		fault.serve(w, r)
	case service != Hiscores && libraryAgent.MatchString(r.UserAgent()):
		page(w, http.StatusForbidden)
	case r.Method != http.MethodGet:
		page(w, http.StatusMethodNotAllowed)
	default:
		s.change(func() { handle(w, r) })
	}
}

func (f Fault) serve(w http.ResponseWriter, r *http.Request) {
	switch f {
	case Disconnect:
		panic(http.ErrAbortHandler)
	case RateLimited:
		w.Header().Set("Retry-After", "120")
		page(w, http.StatusTooManyRequests)
	case Throttled:
		reply(w, http.StatusOK, object{"bucketQuery": r.URL.Query().Get("query")})
	case Maintenance:
		page(w, http.StatusOK)
	default:
		page(w, http.StatusServiceUnavailable)
	}
}

func (s *Server) serveQuests(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.URL.Path != questsPath:
		page(w, http.StatusNotFound)
	case r.URL.Query().Get("action") != "raw":
		page(w, http.StatusOK)
	default:
		w.Header().Set("Content-Type", "text/x-wiki; charset=UTF-8")
		fmt.Fprint(w, s.questTable)
	}
}

func page(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", "text/html")
	w.WriteHeader(status)
	fmt.Fprintf(w, "<!DOCTYPE html>\n<html><body><h1>%s</h1></body></html>\n", http.StatusText(status))
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // This fails only if the client has gone.
}
