package shard

import "cellar/shard/replica"

// Errors of a Shard that callers act on.
var (
	ErrBelowHorizon   = replica.ErrBelowHorizon
	ErrWrongShard     = replica.ErrWrongShard
	ErrUnknownOutcome = replica.ErrUnknownOutcome
	ErrClosed         = replica.ErrClosed
)
