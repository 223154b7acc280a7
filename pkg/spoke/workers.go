package spoke

import (
	"context"
	"sync"
)

// workers is a goroutine pool that never queues: a job runs on an idle goroutine, or else on a new one.
// Reuse saves time, because a new goroutine must grow its stack several times in the schema validator.
type workers struct {
	running sync.WaitGroup
	idle    chan func()
}

// keptWorkers is how many goroutines wait for jobs.
const keptWorkers = defaultConcurrency

// startWorkers starts the pool's goroutines, which run until ctx ends.
func startWorkers(ctx context.Context) *workers {
	w := &workers{idle: make(chan func())}
	for range keptWorkers {
		go func() {
			for {
				select {
				case job := <-w.idle:
					job()
					w.running.Done()
				case <-ctx.Done():
					return
				}
			}
		}()
	}
	return w
}

func (w *workers) run(job func()) {
	w.running.Add(1)
	select {
	case w.idle <- job:
	default:
		go func() {
			job()
			w.running.Done()
		}()
	}
}
