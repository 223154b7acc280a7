package discord

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/waygate/waygate/internal/web"
)

const maxGuildPage = 200

type apiError struct {
	Message string `json:"message"`
	Code    int    `json:"code"`
}

type userReply struct {
	ID            string  `json:"id"`
	Username      string  `json:"username"`
	Discriminator string  `json:"discriminator"`
	GlobalName    *string `json:"global_name"`
}

type guildReply struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// bearer returns the user of the request's bearer token, if that has the scope. Otherwise it writes
// an error response and reports false.
func (s *Server) bearer(w http.ResponseWriter, r *http.Request, scope string) (User, bool) {
	if !strings.HasPrefix(r.UserAgent(), "DiscordBot (") {
		http.Error(w, "error code: 1010", http.StatusForbidden)
		return User{}, false
	}
	token, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	granted := s.tokens[token]
	if !isBearer || !slices.Contains(granted.scopes, scope) {
		web.WriteJSON(w, http.StatusUnauthorized, apiError{Message: "401: Unauthorized"})
		return User{}, false
	}
	return granted.user, true
}

func (s *Server) currentUser(w http.ResponseWriter, r *http.Request) {
	user, ok := s.bearer(w, r, "identify")
	if !ok {
		return
	}
	body := userReply{ID: user.ID, Username: user.Username, Discriminator: "0"}
	if user.GlobalName != "" {
		body.GlobalName = &user.GlobalName
	}
	web.WriteJSON(w, http.StatusOK, body)
}

func (s *Server) currentGuilds(w http.ResponseWriter, r *http.Request) {
	user, ok := s.bearer(w, r, "guilds")
	if !ok {
		return
	}
	limit, err := strconv.Atoi(cmp.Or(r.FormValue("limit"), strconv.Itoa(maxGuildPage)))
	if err != nil || limit < 1 || limit > maxGuildPage {
		web.WriteJSON(w, http.StatusBadRequest, apiError{Message: "Invalid Form Body", Code: 50035})
		return
	}
	page := []guildReply{}
	for _, id := range slices.SortedFunc(slices.Values(user.Guilds), compareIDs) {
		if compareIDs(id, r.FormValue("after")) > 0 && len(page) < limit {
			page = append(page, guildReply{ID: id, Name: "Guild " + id})
		}
	}
	web.WriteJSON(w, http.StatusOK, page)
}

// compareIDs orders decimal numbers.
func compareIDs(a, b string) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

func rateLimit(w http.ResponseWriter, seconds float64) {
	w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(seconds))))
	web.WriteJSON(w, http.StatusTooManyRequests, struct {
		Message    string  `json:"message"`
		RetryAfter float64 `json:"retry_after"`
		Global     bool    `json:"global"`
	}{Message: "You are being rate limited.", RetryAfter: seconds})
}
