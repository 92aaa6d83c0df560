// Package engine keeps tables of cells in the shards' key space: it reads and writes rows and cells,
// keeps their indexes, enforces retention, and changes schemas. It knows nothing of SQL.
//
// A table has a space, which its families divide into buckets. Every key starts with the row's:
//
//	bucket 0             row              the anchor: key cells, and the time of the last write
//	a declared family    row              a packed record of the newest cells, and the key cells
//	a dynamic family     row, qualifier   the newest version of one cell
//	each one's next      row, cell, version   an older version
//
// A row exists when its anchor does. Its lock is the anchor's, and every write renews the anchor.
// A table that starts with one family packs that family into the anchor, so its row is one key.
//
// An Engine is safe for concurrent use. A Txn and its cursors belong to one goroutine at a time.
package engine
