// Package repair makes go-mysql-server give MySQL's answers, through five hooks:
//
//	Function   the library's provider of functions asks it first
//	Parser     reads what the library parses by itself: views and defaults
//	Bind       stands in for the planner's BindOnly
//	Analyzer   mends the analyzer's rules
//	Plan       follows the analyzer
//
// Operators and functions are replaced while a statement is bound, so that every type in the plan is
// right from the start. The comparisons that the analyzer plans joins by stay the library's until Plan.
//
// Each file is one kind of repair, and TestRepairsAreStillNeeded tells when one can go.
package repair
