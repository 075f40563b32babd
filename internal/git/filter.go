package git

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/hone/hone/internal/text/sha"
)

// lfsPointer begins every file that Git LFS has stored.
const lfsPointer = "version https://git-lfs.github.com/spec/"

// Filters maps those of the paths that the attributes in commit give a filter to its name.
func (r *Repo) Filters(ctx context.Context, commit sha.Commit, paths []string) (map[string]string, error) {
	p, err := r.temporary(ctx)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(p.path)
	if _, err := p.run(ctx, "read-tree", string(commit)); err != nil {
		return nil, err
	}
	return p.filters(ctx, paths, "--cached")
}

// filters maps those of the paths that the attributes give a filter to its name.
func (g git) filters(ctx context.Context, paths []string, options ...string) (map[string]string, error) {
	out, err := g.feed(ctx, nulTerminated(paths), slices.Concat([]string{"check-attr", "-z", "--stdin"}, options, []string{"filter"})...)
	filters := map[string]string{}
	for fields := range slices.Chunk(records(out), 3) { // path, attribute, value
		if filter := fields[len(fields)-1]; filter != "unspecified" && filter != "unset" {
			filters[fields[0]] = filter
		}
	}
	return filters, err
}

// CheckoutFilters is Filters by the attributes in the user's checkout, committed or not.
func (r *Repo) CheckoutFilters(ctx context.Context, paths []string) (map[string]string, error) {
	return r.git().filters(ctx, paths)
}

// HasFilter reports whether the user's git would do anything for a filter of that name.
func (r *Repo) HasFilter(ctx context.Context, filter string) (bool, error) {
	s, err := r.settings(ctx)
	if err != nil {
		return false, err
	}
	key := "filter." + filter
	return s.values[key+".clean"] != "" || s.values[key+".process"] != "" || s.isTrue(key+".required"), nil
}

// FilterPasses reports whether the user's filter would store a blob at path as
// it is. To find out it runs the filter, as git add would. It answers no if the
// filter fails, or if the user's checkout would not run it for that path.
func (u User) FilterPasses(ctx context.Context, filter, path, blob string) (bool, error) {
	content, err := u.Repo.Blob(ctx, blob)
	if errors.Is(err, errTooMuchOutput) {
		return false, nil
	}
	if err != nil || filter == "lfs" && strings.HasPrefix(content, lfsPointer) {
		return err == nil, err
	}
	if here, err := u.Repo.CheckoutFilters(ctx, []string{path}); err != nil || here[path] != filter {
		return false, err
	}
	// Unless a filter is required, git takes its failure for no change.
	stored, err := u.run(ctx, u.Repo.Root, content, "-c", "filter."+filter+".required=true", "hash-object", "--stdin", "--path="+path)
	if _, refused := errors.AsType[*Refusal](err); refused {
		return false, nil
	}
	return stored == blob, err
}
