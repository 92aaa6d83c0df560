// Package adapter shows Cellar's databases and tables to go-mysql-server, and plans statements over them.
//
// The library binds names, orders joins and evaluates expressions. How a table is read is decided here,
// at the last moment: when the iterator of a filter, a sort or a lookup is built. By then every constant
// and outer row is known, and no later rule can undo an order that a sort was dropped for. The library's
// own ranges are never used, because it rounds the compared value to the column's type.
//
// An index never changes an answer: a range may hold too much but never too little, and the filter that
// it came from still runs.
package adapter
