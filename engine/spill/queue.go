package spill

// Queue is a list of records. One goroutine fills and seals it, and then any may
// read it, any number of times.
type Queue struct {
	encoder
	store  *Store
	chunks []chunk
	buffer []byte
	limit  int
	// Records and Bytes count what has been added.
	Records, Bytes int64
}

// NewQueue returns an empty queue.
func (s *Store) NewQueue() *Queue {
	s.openQueues.Add(1)
	return &Queue{store: s}
}

// Add appends a copy of a record.
func (q *Queue) Add(r Record) error {
	q.buffer = q.encode(q.buffer, &r)
	return q.added()
}

func (q *Queue) added() error {
	if q.Records++; len(q.buffer) < q.limit {
		return nil
	}
	// Chunks shrink as queues multiply, so that their buffers stay bounded together.
	const allBuffers, least, most = 32 << 20, 512, 64 << 10
	if q.limit = int(min(max(allBuffers/q.store.openQueues.Load(), least), most)); len(q.buffer) < q.limit {
		return nil
	}
	return q.flush()
}

func (q *Queue) flush() error {
	if len(q.buffer) == 0 {
		return nil
	}
	c, err := q.store.put(q.buffer)
	q.chunks, q.Bytes, q.buffer = append(q.chunks, c), q.Bytes+c.size, q.buffer[:0]
	return err
}

// Seal ends the filling.
func (q *Queue) Seal() error {
	err := q.flush()
	q.buffer = nil
	q.store.openQueues.Add(-1)
	return err
}

// Each visits the records in order. A record is valid only during the call.
func (q *Queue) Each(visit func(Record) error) error {
	c := cursor{chunks: q.chunks, stride: strideFor(1)}
	for {
		if err := c.next(); err != nil || c.done {
			return err
		}
		if err := visit(c.record); err != nil {
			return err
		}
	}
}

type cursor struct {
	chunks       []chunk
	rest, buffer []byte
	record       Record
	done         bool
	// announced counts the first of chunks that the kernel has been told of.
	announced, stride int
}

// strideFor shares a bounded read-ahead, of about 256 MiB, among cursors.
func strideFor(cursors int) int { return min(max(2048/cursors, 1), 16) }

func (c *cursor) next() (err error) {
	if len(c.rest) == 0 {
		if c.done = len(c.chunks) == 0; c.done {
			return nil
		}
		// Announcements run from one to two strides ahead.
		if c.announced <= c.stride {
			next := c.chunks[c.announced:min(c.announced+c.stride, len(c.chunks))]
			announce(next)
			c.announced += len(next)
		}
		if c.rest, err = c.chunks[0].get(&c.buffer); err != nil {
			return err
		}
		c.chunks, c.announced = c.chunks[1:], c.announced-1
	}
	c.record, c.rest = decode(c.rest)
	return nil
}
