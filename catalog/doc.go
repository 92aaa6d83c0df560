// Package catalog describes databases and tables, and encodes their typed values and keys.
// Descriptors are immutable once published, and everything here is safe for concurrent use.
//
// A cell is one non-NULL value in its stored form. A nil cell is NULL, so an empty string is an
// empty slice that is not nil. Two cells of a type hold the same value exactly when their bytes
// are equal.
//
//	integers, YEAR     big-endian in the fewest bytes, at least one; two's complement if signed
//	BIT, ENUM, SET     an unsigned integer: the bits, the member's number, a bit per member
//	DECIMAL            a signed integer of any length: the value times ten to the scale
//	FLOAT, DOUBLE      the IEEE 754 bits, big-endian
//	DATE               a signed integer: days since 1970
//	DATETIME           a signed integer: microseconds since 1970 on the wall clock
//	TIMESTAMP          a signed integer: microseconds since 1970 in UTC
//	TIME               a signed integer: microseconds
//	text               UTF-8, whatever the character set; CHAR without its trailing spaces
//	binary strings     the bytes
//	JSON               the text that MySQL prints
//
// A key is a cell recoded so that bytes sort as SQL does. Values that SQL calls equal have one
// key, and no key is a prefix of another, so keys of several columns can be joined end to end.
//
// Cells, keys, collation weights, the slot hash and the descriptors' JSON are file format.
package catalog
