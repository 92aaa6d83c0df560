package engine

import "cellar/shard/keys"

// The limits that input can meet.
const (
	// MaxTransactionBytes bounds the writes of one transaction, which wait in memory for its commit.
	MaxTransactionBytes = 1 << 30
	// MaxDynamicCellBytes bounds the JSON text of one cell of a dynamic family.
	MaxDynamicCellBytes = 16 << 20
	// MaxQualifierLength is in characters.
	MaxQualifierLength = 1024
	// MaxKeyBytes bounds an encoded row key or index entry. It leaves room for a qualifier and a version.
	MaxKeyBytes = keys.MaxLen - 5*MaxQualifierLength
	// MaxFamilies bounds the families that a table has at one time.
	MaxFamilies = 256

	// DefaultMemory is what an engine may use unless it is told otherwise.
	DefaultMemory = 1 << 30
)

const (
	// stepBytes is about how much a long job writes in one commit.
	stepBytes = 4 << 20
	// keptBytes is the largest buffer that an idle transaction keeps for the next one.
	keptBytes = 64 << 10
)
