package child

import "context"

// Task is a function that runs in the background, usually to look after a program. A nil Task never ends, and is
// already stopped.
type Task struct {
	cancel context.CancelFunc
	done   chan struct{}
	err    error
}

// Go calls run in a goroutine, with a context that Stop ends.
func Go(ctx context.Context, run func(context.Context) error) *Task {
	ctx, cancel := context.WithCancel(ctx)
	t := &Task{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(t.done)
		t.err = run(ctx)
	}()
	return t
}

// Ended returns a channel that is closed once the function has returned.
func (t *Task) Ended() <-chan struct{} {
	if t == nil {
		return nil
	}
	return t.done
}

// Stop ends the function's context, waits for it to return, and returns its error.
func (t *Task) Stop() error {
	if t == nil {
		return nil
	}
	t.cancel()
	<-t.done
	return t.err
}
