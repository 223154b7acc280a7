package testenv

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fencedCode   = regexp.MustCompile("(?s)```.*?```")
	inlineCode   = regexp.MustCompile("`[^`\n]*`")
	markdownLink = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN_ -]`)
	wordEnd      = regexp.MustCompile(`\w$`)
	docsPath     = regexp.MustCompile(`docs/[\w/-]+\.(?:md|png)\b`)
)

// projectFiles returns the text of the project's own files that have one of the suffixes, by their paths.
func projectFiles(t *testing.T, suffixes ...string) map[string]string {
	root, files := os.DirFS(Root(t)), map[string]string{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (slices.Contains([]string{".git", "bin", "dist"}, name) || entry.Name() == "node_modules" || entry.Name() == "testdata"):
			return fs.SkipDir
		case !entry.Type().IsRegular() || !slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) }):
			return nil
		}
		text, err := fs.ReadFile(root, name)
		files[name] = string(text)
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d files: %v", len(files), err)
	}
	return files
}

// anchors returns the anchors that GitHub makes for a page's headings.
func anchors(page string) (all []string) {
	for _, match := range heading.FindAllStringSubmatch(fencedCode.ReplaceAllString(page, ""), -1) {
		all = append(all, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return all
}

func TestDocsLinksLeadSomewhereAndTheReadmeListsEveryPage(t *testing.T) {
	root, pages := os.DirFS(Root(t)), projectFiles(t, ".md")
	for name, text := range pages {
		if strings.HasPrefix(name, "docs/") && !strings.Contains(pages["README.md"], "]("+name+")") {
			t.Errorf("README.md has no link to %s", name)
		}
		prose := inlineCode.ReplaceAllString(fencedCode.ReplaceAllString(text, ""), "")
		for _, link := range markdownLink.FindAllStringSubmatch(prose, -1) {
			if strings.Contains(link[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link[1], "#")
			target := name
			if file != "" {
				target = path.Join(path.Dir(name), file)
			}
			if _, err := fs.Stat(root, target); err != nil {
				t.Errorf("%s links to %s, which does not exist", name, link[1])
			} else if anchor != "" && !slices.Contains(anchors(pages[target]), anchor) {
				t.Errorf("%s links to %s, but %s has no such heading", name, link[1], target)
			}
		}
	}
}

func TestDocsThatTheSourceNamesExist(t *testing.T) {
	root := os.DirFS(Root(t))
	for name, text := range projectFiles(t, ".go", ".json", ".html", ".yml", ".yaml", ".example", "Makefile", "Dockerfile") {
		for _, at := range docsPath.FindAllStringIndex(text, -1) {
			// The start of the word is checked here, because a pattern that begins with \b is slow.
			if wordEnd.MatchString(text[max(at[0]-1, 0):at[0]]) {
				continue
			}
			page := text[at[0]:at[1]]
			if _, err := fs.Stat(root, page); err != nil {
				t.Errorf("%s names %s, which does not exist", name, page)
			}
		}
	}
}
