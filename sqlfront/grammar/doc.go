// Package grammar turns SQL text into trees: MySQL's dialect, and Cellar's clauses beside it.
//
// Its lexer reads text as MySQL does. Statements on the schema are parsed here, but for their queries
// and expressions, because vitess drops several of their clauses and knows none of Cellar's. In all
// else, what vitess would misread is respelled and vitess parses the result; positions and column names
// in the tree are then set to refer to the user's text. No tree is deeper than the limits allow.
//
// Errors are *mysql.SQLError, except ast.ErrEmpty for text without a statement. Functions are safe
// for concurrent use; a Shape belongs to one goroutine.
package grammar
