package shard

import (
	"bytes"

	"github.com/tidwall/btree"

	"cellar/shard/keys"
	"cellar/shard/ops"
)

// writeSet is a transaction's writes, in the order made and in the form in which they are committed.
// It is indexed only once it is read, which a statement that reads and then writes never does.
type writeSet struct {
	encoded []byte
	writes  []write
	// index holds the last write of each key among writes[:indexed].
	index   *btree.BTreeG[lastWrite]
	indexed int
}

type write struct {
	start int
	// previous is the position of the write to the same key before this one, or -1.
	previous int
}

type lastWrite struct {
	key      []byte
	position int
}

// keptWriteBytes is the most memory that an idle transaction keeps for the next one.
const keptWriteBytes = 64 << 10

func (w *writeSet) add(op ops.Op) {
	w.writes = append(w.writes, write{start: len(w.encoded)})
	w.encoded = ops.Append(w.encoded, op)
}

func (w *writeSet) op(position int) ops.Op {
	reader := ops.Read(w.encoded[w.writes[position].start:])
	reader.Next()
	return reader.Op
}

func (w *writeSet) catchUp() {
	if w.index == nil {
		less := func(a, b lastWrite) bool { return bytes.Compare(a.key, b.key) < 0 }
		w.index = btree.NewBTreeGOptions(less, btree.Options{NoLocks: true})
	}
	for ; w.indexed < len(w.writes); w.indexed++ {
		w.writes[w.indexed].previous = -1
		if before, ok := w.index.Set(lastWrite{w.op(w.indexed).Key, w.indexed}); ok {
			w.writes[w.indexed].previous = before.position
		}
	}
}

// truncate takes back all but the first n writes.
func (w *writeSet) truncate(n int) {
	switch {
	case n >= len(w.writes):
		return
	case n == 0 && cap(w.encoded) > keptWriteBytes:
		*w = writeSet{}
		return
	case n == 0 && w.indexed > 0:
		w.index.Clear()
		w.indexed = 0
	}
	for ; w.indexed > n; w.indexed-- {
		if previous := w.writes[w.indexed-1].previous; previous >= 0 {
			w.index.Set(lastWrite{w.op(previous).Key, previous})
		} else {
			w.index.Delete(lastWrite{key: w.op(w.indexed - 1).Key})
		}
	}
	w.encoded, w.writes = w.encoded[:w.writes[n].start], w.writes[:n]
}

// visible returns a key's last write among the first n.
func (w *writeSet) visible(last lastWrite, n int) (ops.Op, bool) {
	position := last.position
	for position >= n {
		position = w.writes[position].previous
	}
	if position < 0 {
		return ops.Op{}, false
	}
	return w.op(position), true
}

// get returns the last write to a key among the first n.
func (w *writeSet) get(key []byte, n int) (ops.Op, bool) {
	if n == 0 {
		return ops.Op{}, false
	}
	w.catchUp()
	if last, ok := w.index.Get(lastWrite{key: key}); ok {
		return w.visible(last, n)
	}
	return ops.Op{}, false
}

// first returns the write, among the first n, to the lowest key of a span, or with reverse the highest.
func (w *writeSet) first(span keys.Span, reverse bool, n int) (op ops.Op, found bool) {
	if n == 0 {
		return op, false
	}
	w.catchUp()
	start, end := keys.New(span.Space, span.Family, span.Start), keys.New(span.Space, span.Family, span.End)
	if len(span.End) == 0 {
		end = keys.PrefixEnd(end)
	}
	visit := func(last lastWrite) bool {
		if bytes.Compare(last.key, end) >= 0 {
			return reverse
		}
		if bytes.Compare(last.key, start) < 0 {
			return false
		}
		op, found = w.visible(last, n)
		return !found
	}
	if reverse {
		w.index.Descend(lastWrite{key: end}, visit)
	} else {
		w.index.Ascend(lastWrite{key: start}, visit)
	}
	return op, found
}
