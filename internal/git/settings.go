package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// carried are the user's settings that decide which files count and how their
// bytes are stored. None of them names a program.
var carried = []string{
	"core.autocrlf", "core.eol", "core.excludesfile", "core.attributesfile",
	"core.ignorecase", "core.precomposeunicode", "core.sharedrepository",
}

// settings is the user's git config, read once.
type settings struct {
	values map[string]string // the effective value of each key
	// lfs says that Git LFS is set up outside the repository. It is the only
	// filter that hone runs.
	lfs bool
}

func (r *Repo) settings(ctx context.Context) (*settings, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.loaded != nil {
		return r.loaded, nil
	}
	// Whatever relies on git's ignoring the user's config comes this way first.
	if _, err := Version(ctx); err != nil {
		return nil, err
	}
	out, err := r.git().run(ctx, "config", "--list", "-z", "--show-scope")
	if err != nil {
		return nil, fmt.Errorf("reading git's settings: %w", err)
	}
	s := &settings{values: map[string]string{}}
	for fields := records(out); len(fields) >= 2; fields = fields[2:] {
		key, value, hasValue := strings.Cut(fields[1], "\n")
		if !hasValue {
			value = "true"
		}
		s.values[key] = value
		if key == "filter.lfs.clean" && fields[0] != "local" && fields[0] != "worktree" {
			s.lfs = true
		}
	}
	r.loaded = s
	return s, nil
}

func (s *settings) isTrue(key string) bool {
	return slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(s.values[key]))
}

// person returns the name and address of a role, "author" or "committer".
func (s *settings) person(role string) (name, email string) {
	variable := "GIT_" + strings.ToUpper(role)
	name = cmp.Or(os.Getenv(variable+"_NAME"), s.values[role+".name"], s.values["user.name"], "hone")
	email = cmp.Or(os.Getenv(variable+"_EMAIL"), s.values[role+".email"], s.values["user.email"], os.Getenv("EMAIL"), "hone@localhost")
	return name, email
}

func (s *settings) identity() []string {
	author, authorEmail := s.person("author")
	committer, committerEmail := s.person("committer")
	return []string{
		"GIT_AUTHOR_NAME=" + author, "GIT_AUTHOR_EMAIL=" + authorEmail,
		"GIT_COMMITTER_NAME=" + committer, "GIT_COMMITTER_EMAIL=" + committerEmail,
	}
}

// configFile returns the config of a git directory that hone makes for r: the
// carried settings, then extra, in pairs of key and value.
func (s *settings) configFile(r *Repo, extra ...string) string {
	pairs := []string{
		"core.repositoryformatversion", "1",
		"extensions.objectformat", cmp.Or(s.values["extensions.objectformat"], "sha1"),
		"core.bare", "false",
		"core.hookspath", os.DevNull,
		"core.fsmonitor", "",
		"core.untrackedcache", "false",
		"core.splitindex", "false",
		"core.sparsecheckout", "false",
		"core.ignorestat", "false",
		"core.safecrlf", "false",
		"submodule.recurse", "false",
		"commit.gpgsign", "false",
		"gc.auto", "0",
		"maintenance.auto", "false",
	}
	for _, key := range carried {
		if value, ok := s.values[key]; ok {
			pairs = append(pairs, key, value)
		}
	}
	if s.lfs {
		storage := cmp.Or(s.values["lfs.storage"], "lfs")
		if !filepath.IsAbs(storage) {
			storage = filepath.Join(r.CommonDir, storage)
		}
		pairs = append(pairs,
			"filter.lfs.process", "git-lfs filter-process", "filter.lfs.required", "true",
			"lfs.storage", storage, "lfs.skipdownloaderrors", "true")
	}
	var file strings.Builder
	for pairs = append(pairs, extra...); len(pairs) > 0; pairs = pairs[2:] {
		dot := strings.LastIndexByte(pairs[0], '.')
		fmt.Fprintf(&file, "[%s]\n\t%s = \"%s\"\n", pairs[0][:dot], pairs[0][dot+1:], quoteConfig(pairs[1]))
	}
	return file.String()
}
