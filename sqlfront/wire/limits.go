package wire

import "time"

// Defaults that a server or a session may change. They are MySQL's, but for the connection count.
const (
	DefaultMaxPacket      = 64 << 20 // max_allowed_packet
	DefaultIdleTimeout    = 8 * time.Hour
	DefaultMaxConnections = 10_000
)

const (
	// maxLoginPacket has room for the 64 KiB of connection attributes that MySQL allows.
	maxLoginPacket = 80 << 10

	// maxStatements bounds the prepared statements of one connection.
	maxStatements = 16382
	// maxLongValues bounds the parameters that a connection has sent ahead, in multiples of its packet limit.
	maxLongValues = 4
	// maxNameBytes cuts the name of a column, which can be a whole expression.
	maxNameBytes = 1024
	// maxMessageBytes is the size of the C client's buffer for an error, less its terminator.
	maxMessageBytes = 511

	defaultLoginTimeout = 10 * time.Second // connect_timeout
	defaultReadTimeout  = 30 * time.Second // net_read_timeout
	defaultWriteTimeout = 60 * time.Second // net_write_timeout
	// watchInterval is how often the server looks for idle connections and vanished clients.
	watchInterval = 250 * time.Millisecond

	// bufferSize is what a connection starts with in each direction.
	bufferSize = 16 << 10
	// flushSize is how much of a long result gathers before it is sent.
	flushSize = 64 << 10
	// maxKeptBuffer is the largest buffer that outlives the request that needed it.
	maxKeptBuffer = 256 << 10
)
