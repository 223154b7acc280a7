// Command release builds the archives of `make dist`. It runs in the checkout's top folder.
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/process"
)

const checksumFile = "SHA256SUMS"

var versionPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._+-]*$`)

type release struct {
	version, ldflags, out string
	programs              []string
}

func main() {
	var r release
	flag.StringVar(&r.version, "version", "dev", "the version in the archives' names")
	flag.StringVar(&r.ldflags, "ldflags", "", "flags for the linker")
	flag.StringVar(&r.out, "out", "dist", "the folder for the archives")
	platforms := flag.String("platforms", "", "OS/ARCH pairs, separated by spaces")
	flag.Parse()
	r.programs = flag.Args()
	process.Exit("release", func(ctx context.Context) error { return r.build(ctx, strings.Fields(*platforms)) })
}

func (r release) build(ctx context.Context, platforms []string) error {
	if !versionPattern.MatchString(r.version) {
		return fmt.Errorf("VERSION=%q cannot be part of a file's name: use one such as v1.2.0", r.version)
	}
	if len(platforms) == 0 {
		return errors.New("PLATFORMS is empty: name at least one, such as linux/amd64")
	}
	if err := os.MkdirAll(r.out, 0o755); err != nil {
		return err
	}
	var sums strings.Builder
	for _, platform := range platforms {
		name, sum, err := r.buildFor(ctx, platform)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		fmt.Fprintf(&sums, "%x  %s\n", sum, name)
		fmt.Println(filepath.Join(r.out, name))
	}
	return os.WriteFile(filepath.Join(r.out, checksumFile), []byte(sums.String()), 0o644)
}

// buildFor makes one platform's archive, and returns its name and checksum.
func (r release) buildFor(ctx context.Context, platform string) (name string, sum []byte, err error) {
	system, arch, ok := strings.Cut(platform, "/")
	if !ok {
		return "", nil, errors.New("PLATFORMS takes OS/ARCH pairs, such as linux/amd64")
	}
	work, err := os.MkdirTemp("", "waygate-release-")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(work)
	name = strings.Join([]string{"waygate", r.version, system, arch}, "_")
	if err := r.fill(ctx, filepath.Join(work, name), system, arch); err != nil {
		return "", nil, err
	}
	write, extension := writeTar, ".tar.gz"
	if system == "windows" {
		write, extension = writeZip, ".zip"
	}
	file, err := os.Create(filepath.Join(r.out, name+extension))
	if err != nil {
		return "", nil, err
	}
	hash := sha256.New()
	err = write(io.MultiWriter(file, hash), os.DirFS(work))
	return name + extension, hash.Sum(nil), errors.Join(err, file.Close())
}

// programsFor leaves out rsbot-runner where it could only say that avatars need Linux.
func (r release) programsFor(system string) []string {
	return slices.DeleteFunc(slices.Clone(r.programs), func(program string) bool {
		return system != "linux" && filepath.Base(program) == "rsbot-runner"
	})
}

// fill puts the programs and the manual in dir.
func (r release) fill(ctx context.Context, dir, system, arch string) error {
	args := []string{"build", "-trimpath", "-ldflags", "-s -w " + r.ldflags, "-o", dir + string(filepath.Separator)}
	build := exec.CommandContext(ctx, "go", append(args, r.programsFor(system)...)...)
	// Outside the workspace, dependencies have the versions that `go install` would use.
	build.Env = append(os.Environ(), "GOWORK=off", "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch)
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return err
	}
	return copyManual(dir)
}

// copyManual copies the docs, and what they link to.
func copyManual(dir string) error {
	for _, pattern := range []string{"LICENSE", "*.md", "proto/README.md", "proto/testdata/*.txt", "proto/tools/*/*.json"} {
		names, _ := filepath.Glob(pattern) // the patterns are well formed
		for _, name := range names {
			if err := copyFile(name, filepath.Join(dir, name)); err != nil {
				return err
			}
		}
	}
	return errors.Join(os.CopyFS(filepath.Join(dir, "docs"), os.DirFS("docs")), os.CopyFS(filepath.Join(dir, "examples"), os.DirFS("examples")))
}

func copyFile(from, to string) error {
	text, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	return os.WriteFile(to, text, 0o644)
}
