package proc

import (
	"context"
	"io"
	"slices"
	"time"
)

// inhibitors keep the machine awake while the command that follows them runs.
var inhibitors = [][]string{
	{"caffeinate", "-i"},
	{"systemd-inhibit", "--what=idle:sleep", "--who=hone", "--why=A run is under way"},
	// Over ssh, a user may hold off only the sleep that comes of being idle.
	{"systemd-inhibit", "--what=idle", "--who=hone", "--why=A run is under way"},
}

// KeepAwake keeps the machine from falling asleep until release is called or hone
// dies. It uses the first inhibitor that works here, and does nothing without one.
func KeepAwake(ctx context.Context, env []string) (release func()) {
	const forever = 365 * 24 * time.Hour
	ctx, cancel := context.WithCancel(ctx)
	// cat ends with its input, which the kernel closes however hone dies.
	idle, input := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		for _, inhibitor := range inhibitors {
			// One that is missing or refuses returns at once, and all do after release.
			_, _ = Quick(ctx, Spec{Argv: append(slices.Clip(inhibitor), "cat"), Dir: "/", Env: env, Stdin: idle, Timeout: forever})
		}
	}()
	return func() {
		cancel()
		input.Close()
		<-done
	}
}
