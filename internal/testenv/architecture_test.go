package testenv

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/waygate/waygate/"

// serviceOf returns the service that a package belongs to, if any.
func serviceOf(pkg string) string {
	rest, ok := strings.CutPrefix(pkg, module+"services/")
	if !ok {
		return ""
	}
	name, _, _ := strings.Cut(rest, "/")
	return name
}

// banned returns why pkg must not depend on dep, directly or not.
func banned(pkg, dep string) string {
	from, to := serviceOf(pkg), serviceOf(dep)
	shared := strings.HasPrefix(pkg, module+"pkg/") || pkg == module+"proto"
	switch {
	case strings.HasPrefix(pkg, module+"internal/") && to != "":
		return "internal holds what services share, so a program that imports services belongs in cmd"
	case from == "" && !shared:
		return ""
	case to != "" && to != from && from != "waygate":
		return "no service imports another, and the front knows no game"
	case strings.Contains(dep, "mark3labs/mcp-go") && from != "mcp-front" && from != "waygate":
		return "spokes speak NATS, and only the front speaks MCP"
	case strings.HasSuffix(pkg, "test"):
		return "" // a helper for tests
	case strings.HasPrefix(dep, module+"internal/sim/") || dep == "testing":
		return "simulators and test code never ship"
	case strings.Contains(dep, "nats-io/nats-server") && from != "waygate":
		return "only the all-in-one binary embeds the hub"
	}
	return ""
}

// listedPackage is what `go list` says of one of the module's packages.
type listedPackage struct {
	ImportPath    string
	Imports, Deps []string
}

var listed []listedPackage

// listPackages runs `go list` once for all the tests.
func listPackages(t *testing.T) []listedPackage {
	if listed != nil {
		return listed
	}
	list := exec.Command("go", "list", "-buildvcs=false", "-json=ImportPath,Imports,Deps", "./...")
	list.Dir, list.Env = Root(t), append(os.Environ(), "CGO_ENABLED=0")
	out, err := list.Output()
	for decoder := json.NewDecoder(bytes.NewReader(out)); err == nil && decoder.More(); {
		listed = append(listed, listedPackage{})
		err = decoder.Decode(&listed[len(listed)-1])
	}
	if err != nil {
		t.Fatal(err)
	}
	return listed
}

func TestImportRules(t *testing.T) {
	var seen []string
	for _, pkg := range listPackages(t) {
		seen = append(seen, serviceOf(pkg.ImportPath))
		for _, dep := range pkg.Deps {
			if reason := banned(pkg.ImportPath, dep); reason != "" {
				t.Errorf("%s depends on %s, but %s", pkg.ImportPath, dep, reason)
			}
		}
	}
	if !slices.Contains(seen, "mcp-front") || !slices.Contains(seen, "mc-rcon") {
		t.Errorf("the services were not listed: %v", seen)
	}
}

func TestTheModuleCanBeInstalled(t *testing.T) {
	if mod, err := os.ReadFile(filepath.Join(Root(t), "go.mod")); err != nil || strings.Contains(string(mod), "=>") {
		t.Errorf("go install refuses a module with a replace directive (%v)", err)
	}
}

func TestAWholeGameTakesUnderFiftyLines(t *testing.T) {
	source, err := os.ReadFile(filepath.Join(Root(t), "examples", "dice", "main.go"))
	if lines := strings.Count(string(source), "\n"); err != nil || lines >= 50 || strings.Contains(string(source), "/internal/") {
		t.Errorf("the example has %d lines, or needs an internal package (%v)", lines, err)
	}
}
