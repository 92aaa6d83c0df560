package wire

import (
	"encoding/binary"
	"math"
	"slices"
)

// prepared is the protocol's state for one Statement.
type prepared struct {
	Statement
	params []Param
	// types has two bytes for each parameter. A client sends them only when they change.
	types []byte
	// longData holds the values sent ahead of the next execution, by position. COM_STMT_SEND_LONG_DATA
	// has no answer, so its failure waits in longDataErr.
	longData    map[int][]byte
	longDataErr error
}

// placeholder is how every parameter is described, since its type is the client's to choose.
var placeholder = Column{Name: "?", Collation: BinaryCollation, Type: TypeVarString, Flags: FlagBinary}

func (c *Conn) prepare(text string) error {
	if len(c.statements) >= maxStatements {
		return errTooManyStatements
	}
	statement, err := c.handler.Prepare(text)
	if err != nil {
		return err
	}
	params, columns := statement.ParamCount(), statement.Columns()
	switch {
	case params > math.MaxUint16:
		statement.Close()
		return errTooManyParams
	case columns.Len() > math.MaxUint16:
		statement.Close()
		return errTooManyColumns
	}
	if c.statements == nil {
		c.statements = map[uint32]*prepared{}
	}
	c.lastStatement++
	for c.lastStatement == 0 || c.statements[c.lastStatement] != nil {
		c.lastStatement++
	}
	c.statements[c.lastStatement] = &prepared{Statement: statement, params: make([]Param, params)}

	w := &c.out
	w.status = c.handler.Status()
	b := binary.LittleEndian.AppendUint32(append(w.beginPacket(), markOK), c.lastStatement)
	b = binary.LittleEndian.AppendUint16(b, uint16(columns.Len()))
	b = binary.LittleEndian.AppendUint16(b, uint16(params))
	w.endPacket(append(b, 0, 0, 0)) // A filler, and no warnings.
	if params > 0 {
		w.definitions(NewColumns(slices.Repeat([]Column{placeholder}, params)))
	}
	if columns.Len() > 0 {
		w.definitions(columns)
	}
	w.endResult(w.status)
	return nil
}

// statement reads a statement's id, and finds it. command is MySQL's name for the caller.
func (c *Conn) statement(d *decoder, command string) (uint32, *prepared, error) {
	id := uint32(d.uint(4))
	if d.short {
		return 0, nil, errMalformedPacket
	}
	if s := c.statements[id]; s != nil {
		return id, s, nil
	}
	return 0, nil, errUnknownStatement(id, command)
}

func (c *Conn) execute(body []byte) error {
	d := decoder{rest: body}
	_, s, err := c.statement(&d, "mysqld_stmt_execute")
	if err != nil {
		return err
	}
	// The cursor flags and an iteration count of 1. A request for a cursor is answered with all the
	// rows and without the flag that says one was opened, as MySQL answers it for SHOW or CALL.
	d.take(5)
	if c.paramText, err = s.bind(&d, c.paramText[:0]); err == nil {
		c.out.binary = true
		err = s.Execute(s.params, &c.out)
	}
	clear(s.params) // They may point into a large packet.
	c.dropLongData(s)
	return err
}

// bind decodes the parameters of an execution into s.params.
func (s *prepared) bind(d *decoder, scratch []byte) ([]byte, error) {
	count := len(s.params)
	nulls := d.take((count + 7) / 8)
	if count > 0 && d.uint(1) != 0 {
		s.types = append(s.types[:0], d.take(2*count)...)
	}
	switch {
	case d.short:
		return scratch, errMalformedPacket
	case s.longDataErr != nil:
		return scratch, s.longDataErr
	case len(s.types) != 2*count:
		return scratch, errBadArguments
	}
	for i := range s.params {
		p := &s.params[i]
		p.Type = FieldType(s.types[2*i])
		if value, ok := s.longData[i]; ok {
			p.setBytes(value)
		} else if nulls[i/8]&(1<<(i%8)) == 0 {
			scratch = p.decode(d, s.types[2*i+1]&unsignedParam != 0, scratch)
		}
	}
	if d.short {
		return scratch, errMalformedPacket
	}
	return scratch, nil
}

func (c *Conn) addLongData(body []byte) {
	d := decoder{rest: body}
	_, s, err := c.statement(&d, "mysqld_stmt_send_long_data")
	if err != nil || s.longDataErr != nil {
		return
	}
	position := int(d.uint(2))
	switch {
	case d.short || position >= len(s.params):
		s.longDataErr = errBadLongData
	case len(s.longData[position])+len(d.rest) > c.in.limit, c.longDataBytes+len(d.rest) > maxLongValues*c.in.limit:
		c.dropLongData(s)
		s.longDataErr = errLongDataTooLarge
	default:
		if s.longData == nil {
			s.longData = map[int][]byte{}
		}
		if s.longData[position] == nil {
			s.longData[position] = []byte{}
		}
		s.longData[position] = append(s.longData[position], d.rest...)
		c.longDataBytes += len(d.rest)
	}
}

func (c *Conn) dropLongData(s *prepared) {
	if s.longData != nil {
		for _, value := range s.longData {
			c.longDataBytes -= len(value)
		}
	}
	s.longData, s.longDataErr = nil, nil
}

func (c *Conn) resetStatement(body []byte) error {
	_, s, err := c.statement(&decoder{rest: body}, "mysqld_stmt_reset")
	if err == nil {
		c.dropLongData(s)
	}
	return err
}

func (c *Conn) fetch(body []byte) error {
	id, _, err := c.statement(&decoder{rest: body}, "mysqld_stmt_fetch")
	if err != nil {
		return err
	}
	return errNoCursor(id)
}

// closeStatement has no answer, so it ignores an unknown statement.
func (c *Conn) closeStatement(body []byte) {
	if id, s, err := c.statement(&decoder{rest: body}, "mysqld_stmt_close"); err == nil {
		delete(c.statements, id)
		c.dropLongData(s)
		s.Close()
	}
}

func (c *Conn) closeStatements() {
	statements := c.statements
	c.statements, c.longDataBytes = nil, 0
	for _, s := range statements {
		s.Close()
	}
}
