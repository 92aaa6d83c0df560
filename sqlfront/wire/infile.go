package wire

import (
	"errors"
	"io"
)

// LocalFile asks the client for a file of its own, for LOAD DATA LOCAL. It may be called only
// during Handler.Query, and the file must be closed before the statement's result is written.
func (c *Conn) LocalFile(name string) (io.ReadCloser, error) {
	if !c.capabilities.has(clientLocalFiles) || c.out.binary || c.infile != nil {
		return nil, errLocalFilesOff
	}
	// The query's text is still on loan to the handler, so the file needs a buffer of its own.
	buf := make([]byte, len(c.in.buf))
	c.in.buf, c.in.start, c.in.end = buf, 0, copy(buf, c.in.buf[c.in.start:c.in.end])

	c.out.endPacket(append(append(c.out.beginPacket(), markInfile), name...))
	if err := c.out.flush(); err != nil {
		return nil, err
	}
	c.infile = &localFile{conn: c}
	return c.infile, nil
}

// localFile is a run of packets that ends with an empty one.
type localFile struct {
	conn   *Conn
	unread []byte
	err    error
}

func (f *localFile) Read(p []byte) (int, error) {
	if len(f.unread) == 0 && f.err == nil {
		f.advance()
	}
	n := copy(p, f.unread)
	f.unread = f.unread[n:]
	return n, f.err
}

func (f *localFile) advance() {
	f.unread, f.err = f.conn.receive()
	switch {
	case f.err != nil:
		// Not wrapped: a cut connection's EOF must never pass for the end of the file.
		f.unread, f.err = nil, errors.Join(ErrHangUp, errors.New(f.err.Error()))
		f.conn.Kill()
	case len(f.unread) == 0:
		f.err = io.EOF
	}
}

// Close skips the rest of the file, since the client reads no answer until it has sent it all.
func (f *localFile) Close() error {
	for f.err == nil {
		f.advance()
	}
	if f.conn.infile == f {
		f.conn.infile = nil
	}
	if errors.Is(f.err, io.EOF) {
		return nil
	}
	return f.err
}
