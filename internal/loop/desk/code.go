package desk

import (
	"context"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/loop/prompt"
	"github.com/hone/hone/internal/scope"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
)

// ReadCode returns the vocabulary of the files that an agent may edit. It only
// chooses among the rows of a profile, so it makes do with whatever git can read.
func ReadCode(ctx context.Context, repo *git.Repo, commit sha.Commit, rules scope.Rules) prompt.Vocabulary {
	const mostFiles, mostBytes = 1000, 4 << 20
	tracked, _ := repo.Files(ctx, commit)
	files := rules.Editable(tracked)
	if len(files) == 0 {
		return nil
	}
	args := []string{"grep", "-I", "-h", "--no-color", "-e", "", string(commit), "--"}
	for _, file := range files[:min(len(files), mostFiles)] {
		args = append(args, ":(literal)"+file)
	}
	source, _ := repo.Git(ctx, args...)
	return prompt.NewVocabulary(files, text.Head(source, mostBytes))
}
