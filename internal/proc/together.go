package proc

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
)

// Lane is one command's place among those that [Together] starts.
type Lane struct {
	core     int
	everyone *sync.WaitGroup // counts the commands that are not ready yet
	turn     <-chan struct{} // closed once the command before has been started
	ready    func()
	pass     func()
}

// Together calls run n times at once, and waits for all. Each call should [Run]
// one command with its lane. The commands and their descendants share one core,
// drawn anew each time from those that hone may use. None starts until all are
// ready, and then they start in the order of i.
func Together(n int, run func(i int, lane *Lane)) error {
	allowed, err := cores()
	if err != nil {
		return err
	}
	core := allowed[rand.N(len(allowed))]
	var everyone, calls sync.WaitGroup
	everyone.Add(n)
	turn := make(chan struct{})
	close(turn)
	for i := range n {
		next := make(chan struct{})
		lane := &Lane{
			core: core, everyone: &everyone, turn: turn,
			ready: sync.OnceFunc(everyone.Done), pass: sync.OnceFunc(func() { close(next) }),
		}
		turn = next
		calls.Go(func() {
			run(i, lane)
			// A command that never started must not hold up the others.
			lane.ready()
			lane.pass()
		})
	}
	calls.Wait()
	return nil
}

func (l *Lane) awaitTurn() {
	l.ready()
	l.everyone.Wait()
	<-l.turn
}

// CheckPinning tries to keep a command on one core. Its error says why that cannot be done here.
func CheckPinning(ctx context.Context) error {
	var refusal error
	err := Together(1, func(_ int, lane *Lane) {
		_, refusal = Run(ctx, Spec{Argv: []string{"/bin/sh", "-c", ":"}, Dir: "/", Env: []string{}, Timeout: patience, Lane: lane})
	})
	if refusal != nil {
		return fmt.Errorf("this system does not let hone keep a program on one core (%w)", refusal)
	}
	return err
}
