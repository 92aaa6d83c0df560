package catalog

// KeyShape turns rows into the keys of a table or of one of its indexes.
type KeyShape struct {
	Parts []KeyColumn
	// Marked puts a byte before each part, which sorts NULL first. Every index is marked, so that
	// a column's NULL or NOT NULL can change without a rebuild.
	Marked bool
}

// KeyColumn is a KeyPart resolved against its table.
type KeyColumn struct {
	Position int
	Type     *Type
	Prefix   int
}

// KeyShape returns the shape of the table's row keys, without their slot.
func (t *Table) KeyShape() KeyShape { return KeyShape{Parts: t.resolve(t.Key)} }

// IndexShape returns the shape of the leading part of an index's keys.
func (t *Table) IndexShape(index *Index) KeyShape {
	return KeyShape{Parts: t.resolve(index.Parts), Marked: true}
}

func (t *Table) resolve(parts []KeyPart) []KeyColumn {
	columns := make([]KeyColumn, len(parts))
	for i, part := range parts {
		position := t.Position(part.Column)
		columns[i] = KeyColumn{position, &t.Columns[position].Type, part.Prefix}
	}
	return columns
}

// AppendPart appends the key of one part. Only a marked shape takes a nil cell.
func (s KeyShape) AppendPart(dst []byte, part int, cell []byte) []byte {
	if s.Marked {
		if cell == nil {
			return append(dst, 0)
		}
		dst = append(dst, 1)
	}
	return s.Parts[part].Type.AppendKey(dst, cell, s.Parts[part].Prefix)
}

// Append appends the key of a row, which has a cell for each column of the table.
func (s KeyShape) Append(dst []byte, row [][]byte) []byte {
	for i := range s.Parts {
		dst = s.AppendPart(dst, i, row[s.Parts[i].Position])
	}
	return dst
}

// HasNull reports whether any part is NULL in a row.
func (s KeyShape) HasNull(row [][]byte) bool {
	for i := range s.Parts {
		if row[s.Parts[i].Position] == nil {
			return true
		}
	}
	return false
}

// Text prints a row's parts as MySQL's messages do.
func (s KeyShape) Text(row [][]byte) string {
	var text []byte
	for i, part := range s.Parts {
		if i > 0 {
			text = append(text, '-')
		}
		text = part.Type.AppendText(text, row[part.Position])
	}
	return string(text)
}
