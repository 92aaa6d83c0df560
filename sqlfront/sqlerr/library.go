package sqlerr

import (
	"errors"
	"regexp"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer/analyzererrors"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/mysql"
	kinds "gopkg.in/src-d/go-errors.v1"
)

// translation gives a kind of library error its number. In message, $1 and $2 stand for the
// arguments of the library's own text, which is kept if message is empty.
type translation struct {
	kind    *kinds.Kind
	code    Code
	message string
}

var translations = []translation{
	{sql.ErrSyntaxError, Syntax, "You have an error in your SQL syntax; $1"},
	{sql.ErrInvalidSyntax, Syntax, ""},
	{sql.ErrUnsupportedFeature, NotSupported, "This version of Cellar doesn't yet support '$1'"},
	{sql.ErrUnsupportedSyntax, NotSupported, "This version of Cellar doesn't yet support '$1'"},
	{sql.ErrAsOfNotSupported, NotSupported, ""},
	{sql.ErrSessionDoesNotSupportPersistence, NotSupported, "This version of Cellar doesn't yet support 'SET PERSIST'"},
	{sql.ErrCollationNotYetImplementedTemp, NotSupported, "This version of Cellar doesn't yet support 'the collation $1'"},
	{sql.ErrCharSetNotYetImplementedTemp, NotSupported, "This version of Cellar doesn't yet support 'the character set $1'"},

	{sql.ErrNoDatabaseSelected, NoDatabaseSelected, "No database selected"},
	{sql.ErrDatabaseNotFound, UnknownDatabase, "Unknown database '$1'"},
	{sql.ErrTableNotFound, NoSuchTable, "Table '$1' doesn't exist"},
	{sql.ErrUnknownTable, UnknownTable, ""},
	{sql.ErrColumnNotFound, UnknownColumn, "Unknown column '$1' in 'field list'"},
	{sql.ErrTableColumnNotFound, UnknownColumn, "Unknown column '$1.$2' in 'field list'"},
	{sql.ErrUnknownColumn, UnknownColumn, "Unknown column '$1' in 'field list'"},
	{sql.ErrMisusedAlias, UnknownColumn, "Unknown column '$1' in 'field list'"},
	{sql.ErrAmbiguousColumnName, AmbiguousColumn, "Column '$1' in field list is ambiguous"},
	{sql.ErrAmbiguousColumnOrAliasName, AmbiguousColumn, "Column '$1' in field list is ambiguous"},
	{sql.ErrAmbiguousColumnInOrderBy, AmbiguousColumn, "Column '$1' in order clause is ambiguous"},
	{sql.ErrDuplicateAliasOrTable, DuplicateAlias, "Not unique table/alias: '$1'"},
	{sql.ErrUnresolvedTableLock, UnknownLockedTable, ""},
	{sql.ErrInvalidRefInView, InvalidView, ""},
	{sql.ErrNoTablesUsed, NoTablesUsed, ""},
	{sql.ErrFunctionNotFound, DoesNotExist, "FUNCTION $1 does not exist"},
	{sql.ErrStoredProcedureDoesNotExist, DoesNotExist, "PROCEDURE $1 does not exist"},
	{sql.ErrTriggerDoesNotExist, NoSuchTrigger, "Trigger does not exist"},
	{sql.ErrTriggerTableInUse, TriggerTableInUse, ""},
	{sql.ErrInvalidArgumentNumber, ParameterCount, "Incorrect parameter count in the call to native function '$1'"},
	{sql.ErrInvalidArgument, WrongArguments, "Incorrect arguments to $1"},

	{sql.ErrInsertIntoMismatchValueCount, ValueCount, "Column count doesn't match value count at row 1"},
	{sql.ErrColValCountMismatch, ValueCount, ""},
	{sql.ErrColumnCountMismatch, ViewColumnCount, ""},
	{sql.ErrColumnSpecifiedTwice, ColumnTwice, "Column '$1' specified twice"},
	{sql.ErrGeneratedColumnValue, GeneratedValue, "The value specified for generated column '$1' in table '$2' is not allowed."},
	{sql.ErrColumnDefaultReturnedNull, BadNull, ""},
	{sql.ErrInvalidColumnDefaultValue, InvalidDefault, ""},
	{plan.ErrInsertIntoNotSupported, NotUpdatable, "The target table of the INSERT is not insertable-into"},
	{plan.ErrUpdateNotSupported, NotUpdatable, "The target table of the UPDATE is not updatable"},
	{plan.ErrUpdateForTableNotSupported, NotUpdatable, ""},
	{plan.ErrDeleteFromNotSupported, NotUpdatable, "The target table of the DELETE is not updatable"},

	{sql.ErrExpectedSingleRow, SubqueryRows, "Subquery returns more than 1 row"},
	{sql.ErrMoreThanOneRow, TooManyRows, ""},
	{sql.ErrInvalidOperandColumns, OperandColumns, "Operand should contain $1 column(s)"},
	{sql.ErrColumnNumberDoesNotMatch, ColumnCountDiffers, ""},
	{planbuilder.ErrUnionSchemasDifferentLength, ColumnCountDiffers, "The used SELECT statements have a different number of columns"},
	{analyzererrors.ErrValidationGroupBy, NotInGroupBy, ""},
	{analyzererrors.ErrValidationGroupByOrderBy, NotInGroupBy, ""},
	{sql.ErrNonAggregatedColumnWithoutGroupBy, MixedGrouping, ""},
	{sql.ErrAggregationUnsupported, BadGroupFunction, "Invalid use of group function"},
	{sql.ErrCteRecursionLimitExceeded, RecursionAborted, ""},

	{sql.ErrValueOutOfRange, OutOfRange, ""},
	{types.ErrConvertToDecimalLimit, OutOfRange, ""},
	{types.ErrLengthBeyondLimit, DataTooLong, ""},
	{types.ErrLengthTooLarge, ColumnTooLong, ""},
	{types.ErrConvertingToTime, BadTemporalValue, ""},
	{sql.ErrTruncatedIncorrect, BadTemporalValue, ""},
	{sql.ErrInvalidJson, InvalidJSON, ""},
	{sql.ErrInvalidJSONText, InvalidJSONArgument, ""},
	{sql.ErrCollationUnknown, UnknownCollation, "Unknown collation: '$1'"},
	{sql.ErrCollationInvalidForCharSet, CollationMismatch, ""},
	{sql.ErrCollationIllegalMix, CollationMix, ""},
	{sql.ErrInvalidTimeZone, UnknownTimeZone, "Unknown or incorrect time zone: '$1'"},

	{sql.ErrUnknownSystemVariable, UnknownVariable, ""},
	{sql.ErrInvalidSystemVariableValue, BadVariableValue, ""},
	{sql.ErrInvalidSetValue, BadVariableValue, "Variable can't be set to the value of '$1'"},
	{sql.ErrSystemVariableReadOnly, ReadOnlyVariable, ""},
	{sql.ErrSystemVariableSessionOnly, SessionVariable, ""},
	{sql.ErrSystemVariableGlobalOnly, GlobalVariable, ""},

	{sql.ErrDatabaseAccessDeniedForUser, DatabaseAccessDenied, ""},
	{sql.ErrTableAccessDeniedForUser, TableAccessDenied, ""},
	{sql.ErrPrivilegeCheckFailed, TableAccessDenied, ""},
	{sql.ErrUserCreationFailure, AccountOperationFailed, ""},
	{sql.ErrUserAlterFailure, AccountOperationFailed, ""},
	{sql.ErrUserDeletionFailure, AccountOperationFailed, ""},
}

func fromLibrary(err error) *mysql.SQLError {
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		for _, t := range translations {
			if t.kind.Is(cause) {
				return New(t.code, "%s", strings.Replace(t.reword(cause.Error()), "variable '@@", "variable '", 1))
			}
		}
	}
	e := sql.CastSQLError(err)
	if e.State == mysql.SSUnknownSQLState {
		return New(Code(e.Num), "%s", e.Message)
	}
	return e
}

var verbs = strings.NewReplacer("%s", "(.*?)", "%v", "(.*?)", "%d", "(.*?)", "%q", `"(.*?)"`)

// reword recovers the arguments from the text, since the library's errors keep nothing else.
func (t translation) reword(text string) string {
	if t.message == "" {
		return text
	}
	pattern := regexp.MustCompile("(?s)^" + verbs.Replace(regexp.QuoteMeta(t.kind.Message)) + "$")
	return pattern.ReplaceAllString(text, t.message)
}
