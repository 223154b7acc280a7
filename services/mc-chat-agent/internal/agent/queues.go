package agent

import "sync"

const (
	maxAtOnce    = 8
	maxPerPlayer = 10
	maxWaiting   = 100
)

// queues runs each player's work in order, and several players' at once.
type queues struct {
	slots   chan struct{}
	workers sync.WaitGroup

	mu sync.Mutex
	// waiting has each player's queue. Its first function is running, or waits for a slot.
	waiting map[string][]func()
	total   int
}

func newQueues() *queues {
	return &queues{slots: make(chan struct{}, maxAtOnce), waiting: map[string][]func(){}}
}

func (q *queues) hasRoom(key string) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.total < maxWaiting && len(q.waiting[key]) < maxPerPlayer
}

func (q *queues) add(key string, work func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.total++
	if q.waiting[key] = append(q.waiting[key], work); len(q.waiting[key]) > 1 {
		return
	}
	q.workers.Go(func() {
		for next := work; next != nil; next = q.advance(key) {
			q.slots <- struct{}{}
			next()
			<-q.slots
		}
	})
}

// advance drops the work that has just ended, and returns the next, if any.
func (q *queues) advance(key string) func() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.total--
	rest := q.waiting[key][1:]
	if len(rest) == 0 {
		delete(q.waiting, key)
		return nil
	}
	q.waiting[key] = rest
	return rest[0]
}

func (q *queues) wait() { q.workers.Wait() }
