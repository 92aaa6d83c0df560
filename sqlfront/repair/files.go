package repair

import (
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"cellar/sqlfront/sqlerr"
)

// SQL reaches none of the server's files. The answers are MySQL's when secure_file_priv is NULL.

var fileFunctions = []function{
	{names: "load_file", least: 1, most: 1, define: returning(types.LongBlob, func([]value) (any, error) { return nil, nil })},
}

var errServerFile = sqlerr.New(sqlerr.OptionPrevents, "Cellar never reads or writes the server's files, so it cannot execute this statement")

func refuseFiles(node ast.SQLNode) error {
	switch node := node.(type) {
	case *ast.Into:
		if len(node.Variables) == 0 {
			return errServerFile
		}
	case *ast.Load:
		if !node.Local {
			return errServerFile
		}
	}
	return nil
}
