package engine

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"

	"cellar/catalog"
	"cellar/shard"
	"cellar/shard/keys"
	"cellar/shard/ops"
)

// The buckets of the metadata space. Their numbers are file format.
const (
	// databasesBucket and tablesBucket hold descriptors as JSON, by id.
	databasesBucket keys.Family = iota
	tablesBucket
	// countersBucket holds what each counter has reserved, by the counter's number.
	countersBucket
	// expiringBucket lists the table spaces in which a cell has been given an expiry of its own.
	expiringBucket
	settingsBucket
	// namesBucket holds nothing. Its keys are the locks of databases and tables.
	namesBucket
)

func metadataKey[N ~uint32](bucket keys.Family, number N) []byte {
	return binary.BigEndian.AppendUint32(keys.AppendPrefix(nil, metadataSpace, bucket), uint32(number))
}

// nameKey returns the lock of a table's name in a database, or in database zero that of a database's.
func nameKey(database catalog.ID, name string) []byte {
	return append(metadataKey(namesBucket, database), catalog.Fold(name)...)
}

// writeMetadata commits writes whose keys nobody else is writing.
func (e *Engine) writeMetadata(ctx context.Context, writes ...ops.Op) error {
	txn := e.node.Begin()
	for _, op := range writes {
		txn.Write(op)
	}
	return txn.Publish(ctx, true)
}

// Setting returns a named value, which is empty if it was never put.
func (e *Engine) Setting(name string) ([]byte, error) {
	key := keys.New(metadataSpace, settingsBucket, []byte(name))
	value, err := e.node.Begin().Get(context.Background(), nil, key, shard.View{At: keys.Latest})
	return value.Bytes, err
}

// PutSetting stores a named value durably. Its owner puts one at a time.
func (e *Engine) PutSetting(ctx context.Context, name string, value []byte) error {
	return e.writeMetadata(ctx, ops.Op{Key: keys.New(metadataSpace, settingsBucket, []byte(name)), Value: value})
}

func (e *Engine) eachMetadata(ctx context.Context, bucket keys.Family, visit func(number uint32, value []byte) error) error {
	span := keys.Span{Space: metadataSpace, Family: bucket}
	err := e.NewTxn().eachKey(ctx, span, settled, func(key, value []byte) error { return visit(binary.BigEndian.Uint32(key), value) })
	if err != nil {
		return fmt.Errorf("reading the catalog: %w", err)
	}
	return nil
}

// load reads the catalog, and forgets the state of spaces whose tables were never committed.
func (e *Engine) load(ctx context.Context) error {
	s := &schema{catalog: new(catalog.Catalog).Clone(), tables: map[catalog.ID]*table{}}
	e.ids, e.rowSpaces, e.indexSpaces = e.newCounter(idCounter), e.newCounter(rowSpaceCounter), e.newCounter(indexSpaceCounter)
	counters := map[uint32]*counter{idCounter: e.ids, rowSpaceCounter: e.rowSpaces, indexSpaceCounter: e.indexSpaces}
	states := map[uint32]*spaceState{}
	var orphans []ops.Op
	readers := []func(uint32, []byte) error{
		databasesBucket: func(id uint32, value []byte) error {
			var d catalog.Database
			err := json.Unmarshal(value, &d)
			s.catalog.SetDatabase(catalog.ID(id), &d)
			return err
		},
		tablesBucket: func(_ uint32, value []byte) error {
			var t catalog.Table
			if err := json.Unmarshal(value, &t); err != nil {
				return err
			}
			state := e.newSpaceState(t.Space)
			states[uint32(t.Space)], counters[uint32(t.Space)] = state, state.autoIncrement
			s.setTable(t.ID, resolve(&t, state))
			return nil
		},
		countersBucket: func(number uint32, value []byte) error {
			if c := counters[number]; c != nil {
				c.restore(value)
			} else {
				orphans = append(orphans, ops.Op{Key: metadataKey(countersBucket, number), Delete: true})
			}
			return nil
		},
		expiringBucket: func(space uint32, _ []byte) error {
			if state := states[space]; state != nil {
				state.cellsExpire.Store(true)
			} else {
				orphans = append(orphans, ops.Op{Key: metadataKey(expiringBucket, space), Delete: true})
			}
			return nil
		},
	}
	for bucket, read := range readers {
		if err := e.eachMetadata(ctx, keys.Family(bucket), read); err != nil {
			return err
		}
	}
	e.schema.Store(s)
	return e.writeMetadata(ctx, orphans...)
}

// dropUnreferenced removes what a crash left of schema changes.
func (e *Engine) dropUnreferenced(ctx context.Context) error {
	for _, outbox := range e.node.Outboxes() {
		if err := outbox.Drain(ctx); err != nil {
			return err
		}
	}
	referenced := map[keys.Prefix]bool{}
	for _, t := range e.schema.Load().tables {
		for _, prefix := range t.prefixes() {
			referenced[prefix] = true
		}
	}
	held, err := e.node.Prefixes()
	if err != nil {
		return err
	}
	return e.node.Drop(ctx, slices.DeleteFunc(held, func(p keys.Prefix) bool { return p.Space() < firstRowSpace || referenced[p] }))
}
