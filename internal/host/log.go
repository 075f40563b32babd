package host

import (
	"cmp"
	"io"

	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/text/secret"
)

// openLog returns a log of bounded size in which secrets are masked.
func openLog(path string, masker *secret.Masker) (io.WriteCloser, error) {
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
	return cmp.Or(l.WriteCloser.Close(), l.file.Close())
}
