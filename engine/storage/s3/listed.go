package s3

import (
	"sync"
	"time"
)

// version is what Open must know of an object.
type version struct {
	etag *string
	size int64
}

// listed remembers what walks have just shown, since the files of a table that is walked
// are about to be opened. That saves a round trip for each. A read still names the ETag,
// so it fails if the object has gone or changed since.
type listed struct {
	mu       sync.Mutex
	versions map[string]version
}

func (l *listed) note(key string, v version) {
	const lifetime, most = 10 * time.Second, 50_000
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.versions == nil {
		l.versions = map[string]version{}
		time.AfterFunc(lifetime, l.forget)
	}
	if len(l.versions) < most {
		l.versions[key] = v
	}
}

func (l *listed) find(key string) (version, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	v, found := l.versions[key]
	return v, found
}

func (l *listed) forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.versions = nil
}
