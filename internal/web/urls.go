package web

import (
	"net"
	"strings"
)

// ListenerURL returns the URL of an HTTP listener. If it listens on every interface, the URL has host as its name.
func ListenerURL(listenAddr, host string) string {
	if ip, port, _ := net.SplitHostPort(listenAddr); net.ParseIP(ip).IsUnspecified() {
		listenAddr = net.JoinHostPort(host, port)
	}
	return "http://" + listenAddr
}

// ShellWord returns a URL as one word of a command line. It quotes one with an IPv6 address, whose
// brackets zsh would take for a pattern. All shells take double quotes.
func ShellWord(url string) string {
	if strings.Contains(url, "[") {
		return `"` + url + `"`
	}
	return url
}

// ClaudeCodeCommand returns the command that adds a front to Claude Code under a name. token may be empty.
func ClaudeCodeCommand(name, baseURL, token string) string {
	command := "claude mcp add --transport http " + name + " " + ShellWord(baseURL+"/mcp")
	if token != "" {
		command += ` --header "Authorization: Bearer ` + token + `"`
	}
	return command
}
