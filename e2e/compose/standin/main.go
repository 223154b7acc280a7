// Command standin plays the programs of the images that the Compose test cannot
// pull. It asks of its container what the real ones do.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/waygate/waygate/internal/process"
	"github.com/waygate/waygate/internal/sim/minecraft"
)

func main() {
	process.Exit("standin", map[string]func(context.Context) error{"minecraft": runMinecraft, "grafana": runGrafana, "world": runWorld, "ntfy": runNtfy}[os.Args[1]])
}

// runMinecraft follows itzg/minecraft-server, which makes a new password at each start.
func runMinecraft(ctx context.Context) error {
	if !strings.EqualFold(os.Getenv("EULA"), "true") {
		return errors.New("Please accept the Minecraft EULA")
	}
	if err := os.MkdirAll("/data/world/region", 0o700); err != nil {
		return err
	}
	version, err := install(os.Getenv("VERSION"))
	if err != nil {
		return err
	}
	whitelist := os.Getenv("WHITELIST") != "" || os.Getenv("ENABLE_WHITELIST") == "true"
	fmt.Printf("version=%s white-list=%t whitelisted=%s ops=%s\n", version, whitelist, os.Getenv("WHITELIST"), os.Getenv("OPS"))
	server, err := minecraft.Start(minecraft.Config{Dir: "/data", Addr: ":25575", Password: rand.Text()})
	if err != nil {
		return err
	}
	defer server.Stop()
	if player := os.Getenv("STANDIN_PLAYER"); player != "" {
		server.Join(player)
	}
	<-ctx.Done()
	return nil
}

// install resolves a version and records it, as the image does. Here a new
// release has come out at every start: 26.1, then 26.2, and so on.
func install(version string) (string, error) {
	const tally = "/data/.standin-starts"
	starts, _ := os.ReadFile(tally) // there is none before the first start
	starts = append(starts, '|')
	switch version {
	case "":
		return "", errors.New("Minecraft version '' is not valid")
	case "LATEST":
		version = fmt.Sprint("26.", len(starts))
	}
	record := fmt.Sprintf("TYPE=\"VANILLA\"\nSERVER=\"/data/minecraft_server.%s.jar\"\nVERSION=%[1]q\n", version)
	return version, errors.Join(os.WriteFile(tally, starts, 0o600), os.WriteFile("/data/.install-vanilla.env", []byte(record), 0o600))
}

// runGrafana follows grafana/grafana, which keeps the password of its first start.
func runGrafana(ctx context.Context) error {
	needed := []string{
		"/etc/grafana/provisioning/datasources/prometheus.yml",
		os.Getenv("GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"),
	}
	for _, path := range needed {
		if _, err := os.ReadFile(path); err != nil {
			return err
		}
	}
	if err := os.WriteFile(filepath.Join(os.TempDir(), "plugin.sock"), nil, 0o600); err != nil {
		return err
	}
	password, err := firstPassword("/var/lib/grafana/grafana.db")
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/health", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, `{"database":"ok"}`) })
	mux.HandleFunc("GET /api/user", func(w http.ResponseWriter, r *http.Request) {
		if user, given, _ := r.BasicAuth(); user != "admin" || given != string(password) {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	return serve(ctx, &http.Server{Addr: ":3000", Handler: mux})
}

func firstPassword(database string) ([]byte, error) {
	password, err := os.ReadFile(os.Getenv("GF_SECURITY_ADMIN_PASSWORD__FILE"))
	if err != nil {
		return nil, err
	}
	if kept, err := os.ReadFile(database); err == nil {
		return kept, nil
	}
	return password, os.WriteFile(database, password, 0o600)
}
