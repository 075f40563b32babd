package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/text/sha"
)

// User runs git as the user would, with their identity, signing, hooks and
// transports. It is the one exception to this package's invariants, and is for
// delivering a result at the user's request.
type User struct {
	Repo *Repo
	// Environ is the user's environment, passed through CleanEnv.
	Environ []string
	Ledger  string
}

// Refusal is what git, or a program that it ran for the user, said in failing.
type Refusal struct{ Output string }

func (r *Refusal) Error() string { return r.Output }

func (u User) run(ctx context.Context, dir, stdin string, args ...string) (string, error) {
	var stdout boundedBuffer
	result, err := proc.Run(ctx, proc.Spec{
		Argv: append([]string{"git"}, args...), Dir: dir, Env: append(slices.Clip(u.Environ), "GIT_TERMINAL_PROMPT=0"),
		Stdin: strings.NewReader(stdin), Stdout: &stdout, Timeout: gitTimeout, Ledger: u.Ledger, Gentle: true,
	})
	switch output := strings.TrimSpace(result.Tail); {
	case err != nil:
		return "", err
	case result.TimedOut:
		return "", &Refusal{fmt.Sprintf("%s\ngit did not finish within %v", output, gitTimeout)}
	case result.Exit != 0 && output == "":
		return "", &Refusal{fmt.Sprintf("git exited with status %d", result.Exit)}
	case result.Exit != 0:
		return "", &Refusal{output}
	}
	return chomp(stdout.text.String(), nil)
}

// CheckIdentity fails, with the fix, if git would not know whom to name in a commit.
func (u User) CheckIdentity(ctx context.Context) error {
	for _, role := range []string{"GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"} {
		_, err := u.run(ctx, u.Repo.Root, "", "var", role)
		if _, refused := errors.AsType[*Refusal](err); refused {
			return errors.New("the commits are made in your name, and git does not know it; set it with\n" +
				"  git config --global user.name \"Your Name\"\n  git config --global user.email you@example.com")
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Signs reports whether git would sign a commit. A bad setting fails the commit itself.
func (u User) Signs(ctx context.Context) bool {
	value, _ := u.run(ctx, u.Repo.Root, "", "config", "--type=bool", "commit.gpgSign")
	return value == "true"
}

// Hooks are the user's commit hooks.
type Hooks struct {
	// Dir is absolute, so hooks come from the user's checkout and never from an agent's commit.
	Dir   string
	Names []string
}

// CommitHooks finds the hooks that git commit would run in the user's checkout.
func (u User) CommitHooks(ctx context.Context) (Hooks, error) {
	dir, err := u.run(ctx, u.Repo.Root, "", "rev-parse", "--git-path", "hooks")
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(u.Repo.Root, dir)
	}
	hooks := Hooks{Dir: dir}
	for _, name := range []string{"pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"} {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Mode()&0o111 != 0 {
			hooks.Names = append(hooks.Names, name)
		}
	}
	return hooks, err
}

// Draft is a commit that is yet to be made.
type Draft struct {
	// Files is any commit that holds the files wanted.
	Files, Message string
	// Author is "Name <address>", or "" for the user.
	Author string
}

// CommitSeries makes one commit for each draft, on the commit that t holds, and
// returns their ids. It works in t's disposable clone, on a branch of that name,
// so a hook that stashes or pushes reaches nothing of the user's. A hook may
// have changed what a commit holds. If git refuses one, those before it are
// returned with a *Refusal, and are not in the repository.
func (u User) CommitSeries(ctx context.Context, t *Tree, branch string, hooks Hooks, drafts []Draft) ([]string, error) {
	if err := u.configure(ctx, t, hooks); err != nil {
		return nil, err
	}
	clone, ref := git{dir: t.work}, "refs/heads/"+branch
	if err := errors.Join(put(t.abs(".git/"+ref), string(t.head)+"\n"), put(t.abs(".git/HEAD"), "ref: "+ref+"\n")); err != nil {
		return nil, err
	}
	var commits []string
	parent := t.head
	for _, d := range drafts {
		if _, err := clone.run(ctx, "read-tree", "--reset", "-u", d.Files); err != nil {
			return nil, err
		}
		args := []string{"commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-"}
		if d.Author != "" {
			args = append(args, "--author="+d.Author)
		}
		if _, err := u.run(ctx, t.work, d.Message, args...); err != nil {
			return commits, err
		}
		out, err := clone.run(ctx, "rev-parse", "HEAD", "HEAD^@")
		if err != nil {
			return nil, err
		}
		ids := strings.Fields(out)
		if !slices.Equal(ids[1:], []string{string(parent)}) {
			return commits, &Refusal{"a hook made commits of its own"}
		}
		parent, commits = sha.Commit(ids[0]), append(commits, ids[0])
	}
	_, err := u.Repo.git().with("GIT_ALTERNATE_OBJECT_DIRECTORIES="+`"`+quoteConfig(t.abs(".git/objects"))+`"`).
		feed(ctx, string(parent)+"\n^"+string(t.head)+"\n", "-c", "core.fsync=objects,pack-metadata", "pack-objects", "--quiet", "--revs", filepath.Join(u.Repo.objects(), "pack", "pack"))
	return commits, err
}

// uncarried are the sections of config that describe the user's own git
// directory and remotes, or would undo how hone stores files.
var uncarried = []string{
	"core", "extensions", "include", "includeif", "index", "feature", "filter", "lfs", "submodule", "gc", "maintenance",
	"remote", "branch", "url", "http", "credential",
}

// configure gives t's clone the settings that are in effect in the user's
// checkout. Conditional includes would not match the clone's path.
func (u User) configure(ctx context.Context, t *Tree, hooks Hooks) error {
	out, err := u.run(ctx, u.Repo.Root, "", "config", "--list", "-z")
	if err != nil {
		return err
	}
	config := []string{t.clone["config"], fmt.Sprintf("[core]\n\thooksPath = \"%s\"", quoteConfig(hooks.Dir))}
	// The clone has a stand-in identity, which must not fill a gap in the user's.
	config[0], _, _ = strings.Cut(config[0], "[user]")
	for _, record := range records(out) {
		key, value, hasValue := strings.Cut(record, "\n")
		first, last := strings.IndexByte(key, '.'), strings.LastIndexByte(key, '.')
		if first < 0 || slices.Contains(uncarried, key[:first]) && key != "core.whitespace" {
			continue
		}
		section := key[:first]
		if first < last {
			section += ` "` + quoteConfig(key[first+1:last]) + `"`
		}
		if !hasValue {
			value = "true"
		}
		config = append(config, fmt.Sprintf("[%s]\n\t%s = \"%s\"", section, key[last+1:], quoteConfig(value)))
	}
	// hone's messages are UTF-8, whatever the user's editor writes.
	return put(t.abs(".git/config"), strings.Join(config, "\n")+"\n[i18n]\n\tcommitEncoding = UTF-8\n")
}

func quoteConfig(s string) string {
	return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(s)
}
