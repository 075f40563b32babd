package host

import (
	"context"
	"io"

	"github.com/hone/hone/internal/agent"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/text/secret"
	"github.com/hone/hone/internal/text/textfile"
)

// Call saves the prompt as stem.prompt.md and the output as stem.log.
func Call(ctx context.Context, a *agent.Agent, req agent.Request, masker *secret.Masker, stem string) (agent.Reply, error) {
	req.Prompt = masker.Mask(req.Prompt)
	if err := textfile.Write(stem+".prompt.md", []byte(req.Prompt)); err != nil {
		return agent.Reply{}, err
	}
	log, err := Open(stem+".log", masker)
	if err != nil {
		return agent.Reply{}, err
	}
	defer log.Close()
	req.Log = log
	return a.Call(ctx, req)
}

// Open returns a log of bounded size in which secrets are masked.
func Open(path string, masker *secret.Masker) (io.WriteCloser, error) {
	file, err := proc.CreateLog(path)
	if err != nil {
		return nil, err
	}
	return maskedLog{masker.Writer(file), file}, nil
}

type maskedLog struct {
	io.WriteCloser
	file io.Closer
}

func (l maskedLog) Close() error {
	err := l.WriteCloser.Close()
	if closeErr := l.file.Close(); err == nil {
		err = closeErr
	}
	return err
}
