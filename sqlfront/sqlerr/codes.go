package sqlerr

// Code is one of MySQL's error numbers.
type Code int

// The numbers that Cellar reports.
const (
	DatabaseExists         Code = 1007
	NoDatabaseToDrop       Code = 1008
	TableDisabled          Code = 1036
	DatabaseAccessDenied   Code = 1044
	NoDatabaseSelected     Code = 1046
	BadNull                Code = 1048
	UnknownDatabase        Code = 1049
	TableExists            Code = 1050
	UnknownTable           Code = 1051
	AmbiguousColumn        Code = 1052
	UnknownColumn          Code = 1054
	NotInGroupBy           Code = 1055
	NameTooLong            Code = 1059
	DuplicateColumn        Code = 1060
	DuplicateKeyName       Code = 1061
	DuplicateEntry         Code = 1062
	BadColumnSpecifier     Code = 1063
	Syntax                 Code = 1064
	EmptyQuery             Code = 1065
	DuplicateAlias         Code = 1066
	InvalidDefault         Code = 1067
	MultiplePrimaryKeys    Code = 1068
	TooManyKeys            Code = 1069
	TooManyKeyParts        Code = 1070
	KeyTooLong             Code = 1071
	UnknownKeyColumn       Code = 1072
	ColumnTooLong          Code = 1074
	BadAutoIncrement       Code = 1075
	BadPrefix              Code = 1089
	LastColumn             Code = 1090
	CannotDrop             Code = 1091
	UnknownThread          Code = 1094
	KillDenied             Code = 1095
	NoTablesUsed           Code = 1096
	TooManyMembers         Code = 1097
	TableLockedForRead     Code = 1099
	TableNotLocked         Code = 1100
	LargeDefault           Code = 1101
	BadDatabaseName        Code = 1102
	BadTableName           Code = 1103
	Unknown                Code = 1105
	ColumnTwice            Code = 1110
	BadGroupFunction       Code = 1111
	NoColumns              Code = 1113
	UnknownCharacterSet    Code = 1115
	TooManyColumns         Code = 1117
	TooLarge               Code = 1118
	ValueCount             Code = 1136
	InvalidNull            Code = 1138
	MixedGrouping          Code = 1140
	TableAccessDenied      Code = 1142
	NoSuchTable            Code = 1146
	BadColumnName          Code = 1166
	BlobKeyWithoutPrefix   Code = 1170
	NullInPrimaryKey       Code = 1171
	TooManyRows            Code = 1172
	UnsafeUpdate           Code = 1175
	UnknownKey             Code = 1176
	UnknownVariable        Code = 1193
	LockWaitTimeout        Code = 1205
	WrongArguments         Code = 1210
	Deadlock               Code = 1213
	CannotAddForeignKey    Code = 1215
	WrongUsage             Code = 1221
	ColumnCountDiffers     Code = 1222
	PrivilegeNeeded        Code = 1227
	SessionVariable        Code = 1228
	GlobalVariable         Code = 1229
	BadVariableValue       Code = 1231
	NotSupported           Code = 1235
	ReadOnlyVariable       Code = 1238
	BadForeignKey          Code = 1239
	OperandColumns         Code = 1241
	SubqueryRows           Code = 1242
	UnknownStatement       Code = 1243
	CollationMismatch      Code = 1253
	GroupConcatCut         Code = 1260
	OutOfRange             Code = 1264
	DataTruncated          Code = 1265
	CollationMix           Code = 1267
	UnknownCollation       Code = 1273
	BadIndexName           Code = 1280
	NotUpdatable           Code = 1288
	OptionPrevents         Code = 1290
	DuplicateMember        Code = 1291
	BadTemporalValue       Code = 1292
	InvalidOnUpdate        Code = 1294
	NotPreparable          Code = 1295
	UnknownTimeZone        Code = 1298
	InvalidCharacters      Code = 1300
	PacketOverflow         Code = 1301
	AlreadyExists          Code = 1304
	DoesNotExist           Code = 1305
	ResultNotAllowed       Code = 1312
	Interrupted            Code = 1317
	ArgumentCount          Code = 1318
	UndefinedCondition     Code = 1319
	UndefinedCursor        Code = 1324
	CursorOpen             Code = 1325
	CursorNotOpen          Code = 1326
	UndeclaredVariable     Code = 1327
	FetchCount             Code = 1328
	NoData                 Code = 1329
	CaseNotFound           Code = 1339
	WrongObject            Code = 1347
	ViewVariable           Code = 1351
	ViewColumnCount        Code = 1353
	InvalidView            Code = 1356
	TriggerExists          Code = 1359
	NoSuchTrigger          Code = 1360
	TriggerRowReadOnly     Code = 1362
	NoTriggerRow           Code = 1363
	NoDefault              Code = 1364
	DivisionByZero         Code = 1365
	BadValue               Code = 1366
	IllegalValue           Code = 1367
	RoutineAccessDenied    Code = 1370
	EmptyKeyPart           Code = 1391
	AccountOperationFailed Code = 1396
	DataTooLong            Code = 1406
	BadSQLState            Code = 1407
	WrongValueForFunction  Code = 1411
	DefinitionChanged      Code = 1412
	ArgumentNotVariable    Code = 1414
	ResultInTrigger        Code = 1415
	CommitInTrigger        Code = 1422
	TooBigScale            Code = 1425
	TooBigPrecision        Code = 1426
	ScaleAbovePrecision    Code = 1427
	TriggerInOtherDatabase Code = 1435
	DisplayWidthTooBig     Code = 1439
	DatetimeOverflow       Code = 1441
	TriggerTableInUse      Code = 1442
	MoveForbidden          Code = 1450
	RowIsReferenced        Code = 1451
	NoReferencedRow        Code = 1452
	RecursionLimit         Code = 1456
	BadRoutineName         Code = 1458
	TooManyStatements      Code = 1461
	ViewRecursion          Code = 1462
	AutoIncrementExhausted Code = 1467
	UnknownPartitionColumn Code = 1488
	PartitionColumns       Code = 1503
	WrongValue             Code = 1525
	IndexNeeded            Code = 1553
	TransactionInProgress  Code = 1568
	ParameterCount         Code = 1582
	TableCommentTooLong    Code = 1628
	ColumnCommentTooLong   Code = 1629
	SignalWarning          Code = 1642
	SignalNotFound         Code = 1643
	SignalException        Code = 1644
	ResignalOutsideHandler Code = 1645
	IndexCommentTooLong    Code = 1688
	ValueOverflow          Code = 1690
	TruncateReferenced     Code = 1701
	ReadOnlyTransaction    Code = 1792
	InvalidYearLength      Code = 1818
	NoParentTable          Code = 1824
	DuplicateForeignKey    Code = 1826
	ColumnInForeignKey     Code = 1828
	ColumnInParentKey      Code = 1829
	SetNullOnNotNull       Code = 1830
	CascadeTooDeep         Code = 3008
	NoReferencedTrigger    Code = 3011
	InvalidSize            Code = 3013
	QueryTimeout           Code = 3024
	GeneratedFunction      Code = 3102
	GeneratedForeignKey    Code = 3104
	GeneratedValue         Code = 3105
	GeneratedUnsupported   Code = 3106
	GeneratedOrder         Code = 3107
	GeneratedDependency    Code = 3108
	GeneratedAutoIncrement Code = 3109
	InvalidJSON            Code = 3140
	InvalidJSONArgument    Code = 3141
	InvalidJSONPath        Code = 3143
	JSONFromBinary         Code = 3144
	InvalidJSONType        Code = 3146
	JSONPathWildcard       Code = 3149
	JSONKey                Code = 3152
	JSONPathIsRoot         Code = 3153
	JSONOneOrAll           Code = 3154
	JSONTooDeep            Code = 3157
	JSONNullKey            Code = 3158
	JSONPathNotElement     Code = 3165
	UnknownLockedTable     Code = 3568
	LockNotAvailable       Code = 3572
	RecursionAborted       Code = 3636
	InvalidRegexp          Code = 3685
	RegexpIndex            Code = 3686
	DropReferenced         Code = 3730
	NoParentColumn         Code = 3734
	GeneratedNamedFunction Code = 3763
	DefaultDependency      Code = 3766
	DefaultOrder           Code = 3767
	DefaultAutoIncrement   Code = 3768
	DefaultFunction        Code = 3769
	DefaultNamedFunction   Code = 3770
	DefaultVariable        Code = 3772
	IncompatibleForeignKey Code = 3780
	CheckOnOtherColumn     Code = 3813
	CheckFunction          Code = 3814
	CheckSubquery          Code = 3815
	CheckVariable          Code = 3816
	CheckAutoIncrement     Code = 3818
	CheckViolated          Code = 3819
	CheckUnknownColumn     Code = 3820
	UnknownCheck           Code = 3821
	DuplicateCheck         Code = 3822
	CheckOnCascade         Code = 3823
	AmbiguousConstraint    Code = 3939
	UnknownConstraint      Code = 3940
	CheckDependency        Code = 3959
	NoParentKey            Code = 6125
)

// state returns the code's SQLSTATE.
func (c Code) state() string {
	switch c {
	case DataTruncated:
		return "01000"
	case ColumnCountDiffers, OperandColumns, SubqueryRows:
		return "21000"
	case ValueCount:
		return "21S01"
	case DataTooLong:
		return "22001"
	case OutOfRange, ValueOverflow:
		return "22003"
	case InvalidNull:
		return "22004"
	case BadTemporalValue, IllegalValue:
		return "22007"
	case InvalidJSON, InvalidJSONArgument, JSONFromBinary, InvalidJSONType, JSONTooDeep, JSONNullKey:
		return "22032"
	case BadNull, AmbiguousColumn, DuplicateEntry, RowIsReferenced, NoReferencedRow:
		return "23000"
	case DivisionByZero:
		return "22012"
	case DatetimeOverflow:
		return "22008"
	case TransactionInProgress:
		return "25001"
	case ReadOnlyTransaction:
		return "25006"
	case NoDatabaseSelected:
		return "3D000"
	case Deadlock:
		return "40001"
	case DatabaseAccessDenied, UnknownDatabase, NotInGroupBy, NameTooLong, DuplicateKeyName, BadColumnSpecifier,
		Syntax, EmptyQuery, DuplicateAlias, InvalidDefault, MultiplePrimaryKeys, TooManyKeys,
		TooManyKeyParts, KeyTooLong, UnknownKeyColumn, ColumnTooLong, BadAutoIncrement, LastColumn,
		CannotDrop, BadDatabaseName, BadTableName, ColumnTwice, NoColumns, TooManyColumns,
		TooLarge, MixedGrouping, TableAccessDenied, BadColumnName, BlobKeyWithoutPrefix, NullInPrimaryKey,
		TooManyRows, UnknownKey, BadVariableValue, NotSupported, BadForeignKey, CollationMismatch,
		BadIndexName, AlreadyExists, DoesNotExist, ParameterCount, TruncateReferenced, JSONKey,
		TooBigScale, TooBigPrecision, ScaleAbovePrecision, InvalidJSONPath,
		JSONPathWildcard, JSONPathIsRoot, JSONOneOrAll, JSONPathNotElement, UnknownCharacterSet:
		return "42000"
	case TableExists:
		return "42S01"
	case UnknownTable, NoSuchTable:
		return "42S02"
	case DuplicateColumn:
		return "42S21"
	case UnknownColumn:
		return "42S22"
	case NoData:
		return "02000"
	case ResultNotAllowed, ResultInTrigger:
		return "0A000"
	case ResignalOutsideHandler:
		return "0K000"
	case CaseNotFound:
		return "20000"
	case CursorOpen, CursorNotOpen:
		return "24000"
	case ArgumentCount, UndefinedCondition, UndefinedCursor, UndeclaredVariable, RoutineAccessDenied, BadSQLState,
		ArgumentNotVariable, TooManyStatements, PrivilegeNeeded, LargeDefault, DisplayWidthTooBig, BadRoutineName:
		return "42000"
	case Interrupted:
		return "70100"
	}
	return "HY000"
}
