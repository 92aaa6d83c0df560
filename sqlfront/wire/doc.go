// Package wire is the server's side of the MySQL client/server protocol. It knows packets, login
// and commands, and nothing of SQL.
//
// A Server gives each connection one goroutine and, after login, one Handler. The handler answers
// a statement through a Writer, which builds packets in the buffer that goes to the socket:
//
//	w.BeginRows(columns)
//	for each row {
//		row := w.BeginRow()
//		row = wire.AppendString(row, value) // or w.AppendNull(row, position)
//		if err := w.EndRow(row); err != nil {
//			return err
//		}
//	}
//	w.EndRows(status, warnings)
//
// A small request costs one read, one write and no allocation. In return, the statement text and
// the parameters that a handler receives are borrowed, and are valid only until it returns.
package wire
