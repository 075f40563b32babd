package git

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hone/hone/internal/run/awake"
	"github.com/hone/hone/internal/text/sha"
)

const (
	// remoteRefs is apart from refs/hone, which the remote has if runs are made in it.
	remoteRefs    = "refs/hone-cluster/"
	transferTries = 3
	firstPause    = 500 * time.Millisecond
	longestPause  = 15 * time.Second
	// reachTimeout also ends an ssh that is waiting for a passphrase.
	reachTimeout = 30 * time.Second
)

// Remote is a repository through which machines pass commits.
//
// Transfers follow the user's global git settings, for credentials and proxies,
// and none of the repository's own, which could name programs.
type Remote struct {
	repo *Repo
	// name is what the user typed. url may hold a password, and is never shown.
	name, url string
}

// OpenRemote takes a remote's name, a URL or a path, and checks that it answers.
func (r *Repo) OpenRemote(ctx context.Context, name string) (*Remote, error) {
	s, err := r.settings(ctx)
	if err != nil {
		return nil, err
	}
	remote := &Remote{repo: r, name: name, url: s.values["remote."+name+".url"]}
	switch {
	case remote.url != "" && isLocal(remote.url):
		// git runs a local remote's hooks, so the repository must not be the one to choose it.
		return nil, fmt.Errorf("the remote %q is a folder, whose hooks git would run on this machine; if you trust it, name it yourself: --remote %q", name, remote.url)
	case remote.url != "":
	case holdsCredential(name):
		return nil, errors.New("--remote holds a credential, which would be recorded; use a credential helper, or `git remote add` and give the name")
	case !strings.ContainsAny(name, ":/"):
		return nil, fmt.Errorf("this repository has no remote named %q; give --remote a name, URL or path that every machine can push to", name)
	default:
		remote.url = name
	}
	if err := remote.reach(ctx); err != nil {
		return nil, fmt.Errorf("the remote %s does not answer; it must work without a prompt, from your global git settings: %w", name, err)
	}
	return remote, nil
}

func (r *Remote) reach(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, reachTimeout)
	defer cancel()
	return r.connect(ctx, func(g git) error {
		_, err := g.run(ctx, "ls-remote", "--heads", "hone", "hone")
		return err
	})
}

// isLocal follows git: without a scheme, a colon before the first slash means ssh.
func isLocal(address string) bool {
	host, _, found := strings.Cut(address, ":")
	return !found || strings.Contains(host, "/") || strings.EqualFold(host, "file")
}

func holdsCredential(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.User == nil {
		return false
	}
	_, hasPassword := u.User.Password()
	return hasPassword || strings.HasPrefix(u.Scheme, "http") // where a token can stand as the user
}

// connect calls do with a git that knows the remote as "hone", and has the
// repository's objects but none of its refs.
func (r *Remote) connect(ctx context.Context, do func(git) error) error {
	p, err := r.repo.temporary(ctx, "remote.hone.url", r.url)
	if err != nil {
		return err
	}
	defer os.RemoveAll(p.path)
	// Told what is here already, the remote sends only the rest.
	have, err := r.repo.git().run(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/hone")
	if err == nil {
		err = put(p.file("packed-refs"), have)
	}
	if shallow := r.repo.commonFile("shallow"); err == nil && shallow != "" {
		err = put(p.file("shallow"), shallow)
	}
	if err != nil {
		return err
	}
	err = do(r.repo.git().with("GIT_DIR="+p.path, "GIT_OBJECT_DIRECTORY="+r.repo.objects(), "GIT_ALLOW_PROTOCOL=file:git:http:https:ssh"))
	if e, ok := errors.AsType[*gitError](err); ok {
		e.stderr = strings.ReplaceAll(e.stderr, r.url, r.name)
	}
	return err
}

// Patience is how long a transfer waits for a remote that does not answer.
type Patience struct {
	Limit time.Duration
	// Waiting is told why before each pause. It is required if there is a Limit.
	Waiting func(error)
}

// transfer is connect, tried again: a few times if the remote refuses, and for
// as long as p allows if it is out of reach.
func (r *Remote) transfer(ctx context.Context, p Patience, do func(git) error) error {
	began := awake.Now()
	for try, refused := 1, 0; ; try++ {
		err := r.connect(ctx, do)
		if !failed(err) {
			return err
		}
		if awake.Since(began) < p.Limit && r.reach(ctx) != nil && ctx.Err() == nil {
			p.Waiting(fmt.Errorf("the remote %s does not answer", r.name))
		} else if refused++; refused == transferTries {
			return err
		}
		if !awake.Pause(ctx, min(time.Duration(try*try)*firstPause, longestPause)) {
			return ctx.Err()
		}
	}
}

// Exchange is one run's place on a remote. Each commit has a ref of its own
// there, named after it, so no ref is ever moved and no push is forced.
// It is safe for concurrent use.
type Exchange struct {
	remote   *Remote
	run      string
	patience Patience

	mu sync.Mutex
	// shared holds the commits that are known to be on both sides.
	shared map[sha.Commit]bool
}

// Exchange returns the place of the run with that id.
func (r *Remote) Exchange(run string, p Patience) (*Exchange, error) {
	if !filepath.IsLocal(run) || strings.ContainsAny(run, "/.*?[:\\ ") {
		return nil, fmt.Errorf("%q cannot name a run", run)
	}
	return &Exchange{remote: r, run: run, patience: p, shared: map[sha.Commit]bool{}}, nil
}

func (e *Exchange) prefix() string { return remoteRefs + e.run + "/" }

// Push makes commits available to the other machines.
func (e *Exchange) Push(ctx context.Context, commits ...sha.Commit) error {
	return e.share(ctx, commits, func(g git, commit sha.Commit) error {
		_, err := g.run(ctx, "push", "--quiet", "--no-follow-tags", "--no-signed", "--recurse-submodules=no", "hone", string(commit)+":"+e.prefix()+string(commit))
		return err
	})
}

// Fetch gets commits that another machine pushed, and pins them among the run's refs.
func (e *Exchange) Fetch(ctx context.Context, commits ...sha.Commit) error {
	return e.share(ctx, commits, func(g git, commit sha.Commit) error {
		if _, err := g.run(ctx, "fetch", "--quiet", "--no-tags", "--no-prune", "--no-recurse-submodules", "--no-write-commit-graph", "hone", e.prefix()+string(commit)); err != nil {
			return err
		}
		if got, err := chomp(g.run(ctx, "rev-parse", "FETCH_HEAD")); err != nil {
			return err
		} else if got != string(commit) {
			return fmt.Errorf("%s on the remote points at %.12s", e.prefix()+string(commit), got)
		}
		return e.remote.repo.Pin(ctx, "refs/hone/"+e.run+"/"+string(commit), commit)
	})
}

func (e *Exchange) share(ctx context.Context, commits []sha.Commit, move func(g git, commit sha.Commit) error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, commit := range commits {
		if !commit.Valid() {
			return fmt.Errorf("%q is not a commit id", commit)
		}
		if e.shared[commit] {
			continue
		}
		if err := e.remote.transfer(ctx, e.patience, func(g git) error { return move(g, commit) }); err != nil {
			return fmt.Errorf("commit %.12s did not travel by the remote %s, which must be one repository for all machines: %w", commit, e.remote.name, err)
		}
		e.shared[commit] = true
	}
	return nil
}

// Clear deletes the run's refs from the remote, and nothing else.
func (e *Exchange) Clear(ctx context.Context) error {
	const perPush = 200
	e.mu.Lock()
	defer e.mu.Unlock()
	clear(e.shared)
	return e.remote.transfer(ctx, Patience{}, func(g git) error {
		listed, err := g.run(ctx, "ls-remote", "--refs", "hone", e.prefix()+"*")
		if err != nil {
			return err
		}
		// The pattern also matches the end of a longer name.
		refs := slices.DeleteFunc(strings.Fields(listed), func(field string) bool {
			commit, ours := strings.CutPrefix(field, e.prefix())
			return !ours || !sha.Commit(commit).Valid()
		})
		for some := range slices.Chunk(refs, perPush) {
			if _, err := g.run(ctx, append([]string{"push", "--quiet", "--no-signed", "--delete", "hone"}, some...)...); err != nil {
				return err
			}
		}
		return nil
	})
}
