package ddl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cellar/catalog"
	"cellar/sqlfront/grammar"
	"cellar/sqlfront/sqlerr"
)

// MySQL's limits on indexes.
const (
	maxIndexes  = 64
	maxKeyParts = 16
	maxKeyBytes = 3072
)

var errTooManyIndexes = sqlerr.New(sqlerr.TooManyKeys, "Too many keys specified; max %d keys allowed", maxIndexes)

func (d *draft) renameIndexes(renames []grammar.PartRename) error {
	names := map[*catalog.Index]string{} // set last, so that indexes can swap names
	for _, rename := range renames {
		if rename.Object != grammar.IndexObject {
			continue
		}
		index := d.Index(rename.From)
		if index == nil {
			return sqlerr.New(sqlerr.UnknownKey, "Key '%s' doesn't exist in table '%s'", rename.From, d.Name)
		}
		names[index] = rename.To
	}
	for index, name := range names {
		index.Name, index.Implicit = name, false
	}
	return nil
}

func (d *draft) keyColumn(name string) (*catalog.Column, error) {
	i := d.PositionOf(name)
	if i < 0 {
		return nil, sqlerr.New(sqlerr.UnknownKeyColumn, "Key column '%s' doesn't exist in table", name)
	}
	return &d.Columns[i], nil
}

func (d *draft) keyParts(given []grammar.IndexPart) ([]catalog.KeyPart, error) {
	if len(given) > maxKeyParts {
		return nil, sqlerr.New(sqlerr.TooManyKeyParts, "Too many key parts specified; max %d parts allowed", maxKeyParts)
	}
	var parts []catalog.KeyPart
	for _, g := range given {
		c, err := d.keyColumn(g.Column)
		switch {
		case err != nil:
			return nil, err
		case slices.ContainsFunc(parts, func(part catalog.KeyPart) bool { return part.Column == c.ID }):
			return nil, duplicateColumn(g.Column)
		case g.Prefix == nil:
		case *g.Prefix == 0:
			return nil, sqlerr.New(sqlerr.EmptyKeyPart, "Key part '%s' length cannot be 0", g.Column)
		case !isString(&c.Type) || !isLarge(&c.Type) && *g.Prefix > c.Type.Length:
			return nil, sqlerr.New(sqlerr.BadPrefix, "Incorrect prefix key; the used key part isn't a string, "+
				"the used length is longer than the key part, or the storage engine doesn't support unique prefix keys")
		}
		parts = append(parts, catalog.KeyPart{Column: c.ID, Prefix: int(valueOr(g.Prefix, 0)), Descending: g.Descending})
	}
	return parts, nil
}

func (d *draft) addIndexes(given []grammar.Index) error {
	if len(given) > 2*maxIndexes {
		return errTooManyIndexes
	}
	for _, g := range given {
		parts, err := d.keyParts(g.Parts)
		switch {
		case err != nil:
			return err
		case g.Unique && g.Kind == catalog.GlobalAsync:
			return sqlerr.New(sqlerr.WrongUsage, "Incorrect usage of UNIQUE and GLOBAL ASYNC: a unique index is written with its row")
		case g.Primary && len(d.Key) > 0:
			return sqlerr.New(sqlerr.MultiplePrimaryKeys, "Multiple primary key defined")
		case g.Primary:
			d.Key = parts
		case g.IfNotExists && d.Index(g.Name) != nil:
			sqlerr.Note(d.session, duplicateKeyName(g.Name))
		default:
			index := catalog.Index{Name: g.Name, Parts: parts, Unique: g.Unique, Kind: cmp.Or(g.Kind, catalog.GlobalAsync), Comment: g.Comment, Implicit: g.ForForeignKey}
			if g.Unique {
				index.Kind = catalog.GlobalSync
			}
			d.Indexes = append(d.Indexes, index)
		}
	}
	d.dropNeedlessIndexes()
	for i := range d.Indexes {
		if index := &d.Indexes[i]; index.Name == "" {
			index.Name = d.freeIndexName(d.column(index.Parts[0].Column).Name)
		}
	}
	return nil
}

func startsWith(parts, leading []catalog.KeyPart) bool {
	return len(parts) >= len(leading) && slices.EqualFunc(parts[:len(leading)], leading, func(a, b catalog.KeyPart) bool {
		return a.Column == b.Column && a.Prefix == b.Prefix
	})
}

// dropNeedlessIndexes drops each index that was made for a foreign key which another index serves.
func (d *draft) dropNeedlessIndexes() {
	for i := 0; i < len(d.Indexes); i++ {
		index, others := d.Indexes[i], slices.Concat(d.Indexes[:i], d.Indexes[i+1:])
		serves := func(other catalog.Index) bool { return startsWith(other.Parts, index.Parts) }
		if index.Implicit && (startsWith(d.Key, index.Parts) || slices.ContainsFunc(others, serves)) {
			d.Indexes = others
			i--
		}
	}
}

func (d *draft) freeIndexName(column string) string {
	name := column
	for n := 2; d.Index(name) != nil || strings.EqualFold(name, grammar.PrimaryName); n++ {
		name = fmt.Sprintf("%.*s_%d", maxNameLength-len("_99"), column, n)
	}
	return name
}

func duplicateKeyName(name string) error {
	return sqlerr.New(sqlerr.DuplicateKeyName, "Duplicate key name '%s'", name)
}

func (d *draft) checkIndexes() error {
	if len(d.Indexes)+min(len(d.Key), 1) > maxIndexes {
		return errTooManyIndexes
	}
	if err := d.checkPrimaryKey(); err != nil {
		return err
	}
	for i := range d.Indexes {
		index := &d.Indexes[i]
		if strings.EqualFold(index.Name, grammar.PrimaryName) {
			return sqlerr.New(sqlerr.BadIndexName, "Incorrect index name '%s'", index.Name)
		}
		if d.Index(index.Name) != index {
			return duplicateKeyName(index.Name)
		}
		if err := cmp.Or(
			checkName(index.Name, "index", sqlerr.BadIndexName),
			checkComment(index.Comment, maxComment, sqlerr.IndexCommentTooLong, "index", index.Name),
			d.fitParts(index.Parts),
		); err != nil {
			return err
		}
	}
	slices.SortStableFunc(d.Indexes, func(a, b catalog.Index) int { return cmp.Compare(d.rank(&a), d.rank(&b)) })
	return d.checkAutoIncrement()
}

func (d *draft) checkPrimaryKey() error {
	for _, part := range d.Key {
		c := d.column(part.Column)
		if d.declaredNull[c.ID] {
			return sqlerr.New(sqlerr.NullInPrimaryKey, "All parts of a PRIMARY KEY must be NOT NULL; if you need NULL in a key, use UNIQUE instead")
		}
		if c.Nullable = false; c.Virtual {
			return sqlerr.New(sqlerr.GeneratedUnsupported, "'Defining a virtual generated column as primary key' is not supported for generated columns.")
		}
	}
	return d.fitParts(d.Key)
}

// fitParts drops the prefixes that cover their whole column, and checks what is left.
func (d *draft) fitParts(parts []catalog.KeyPart) error {
	var bytes int64
	for i := range parts {
		part, c := &parts[i], d.column(parts[i].Column)
		if !isString(&c.Type) || !isLarge(&c.Type) && int64(part.Prefix) >= c.Type.Length {
			part.Prefix = 0
		}
		switch {
		case c.Type.Kind == catalog.KindJSON:
			return sqlerr.New(sqlerr.JSONKey, "JSON column '%s' supports indexing only via generated columns on a specified JSON path.", c.Name)
		case isLarge(&c.Type) && part.Prefix == 0:
			return sqlerr.New(sqlerr.BlobKeyWithoutPrefix, "BLOB/TEXT column '%s' used in key specification without a key length", c.Name)
		case isString(&c.Type):
			bytes += cmp.Or(int64(part.Prefix), c.Type.Length) * bytesPerCharacter(&c.Type)
		}
	}
	if bytes > maxKeyBytes {
		return sqlerr.New(sqlerr.KeyTooLong, "Specified key was too long; max key length is %d bytes", maxKeyBytes)
	}
	return nil
}

// rank puts indexes in MySQL's order: unique ones first, and of those the ones that could be the key.
func (d *draft) rank(index *catalog.Index) int {
	switch {
	case !index.Unique:
		return 3
	case slices.ContainsFunc(index.Parts, func(part catalog.KeyPart) bool { return d.column(part.Column).Nullable }):
		return 2
	case slices.ContainsFunc(index.Parts, func(part catalog.KeyPart) bool { return part.Prefix != 0 }):
		return 1
	}
	return 0
}

func (d *draft) checkAutoIncrement() error {
	count := 0
	for _, c := range d.Columns {
		if !c.AutoIncrement {
			continue
		}
		leading := []catalog.KeyPart{{Column: c.ID}}
		leads := startsWith(d.Key, leading) || slices.ContainsFunc(d.Indexes, func(i catalog.Index) bool { return startsWith(i.Parts, leading) })
		if count++; count > 1 || !leads {
			return sqlerr.New(sqlerr.BadAutoIncrement, "Incorrect table definition; there can be only one auto column and it must be defined as a key")
		}
	}
	return nil
}

// setPartitioning applies PARTITION BY KEY, or holds a new key to the partitioning that the table has.
func (d *draft) setPartitioning(given *grammar.Partitioning) error {
	var hashed []catalog.ColumnID
	slots := d.Partitioning.Slots
	if given == nil {
		for _, part := range d.old.Key[:d.Partitioning.Columns] {
			hashed = append(hashed, part.Column)
		}
	} else {
		slots = given.Slots
		for _, name := range given.Columns {
			i := d.PositionOf(name)
			if i < 0 {
				return sqlerr.New(sqlerr.UnknownPartitionColumn, "Field in list of fields for partition function not found in table")
			}
			if slices.Contains(hashed, d.Columns[i].ID) {
				return duplicateColumn(name)
			}
			hashed = append(hashed, d.Columns[i].ID)
		}
	}
	if d.Partitioning = (catalog.Partitioning{}); slots == 0 {
		return nil
	}
	count := cmp.Or(len(hashed), len(d.Key))
	inKey := !slices.ContainsFunc(hashed, func(id catalog.ColumnID) bool { return !d.InKey(id) })
	unhashed := func(part catalog.KeyPart) bool { return hashed != nil && !slices.Contains(hashed, part.Column) }
	switch {
	case len(d.Key) > 0 && inKey && !slices.ContainsFunc(d.Key[:count], unhashed):
		d.Partitioning = catalog.Partitioning{Columns: count, Slots: slots}
	case given != nil && hashed != nil && (inKey || len(d.Key) == 0): // MySQL allows these
		d.ctx.Warn(int(sqlerr.NotSupported), "PARTITION BY KEY is ignored: Cellar hashes only the leading columns of a primary key")
	default:
		return sqlerr.New(sqlerr.PartitionColumns, "A PRIMARY KEY must start with all columns in the table's partitioning function")
	}
	return nil
}
