package ddl_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"cellar/sqlfront/sqltest"
)

var (
	sqlBlock = regexp.MustCompile("(?s)```sql\n(.*?)```")
	// example is a statement, with the comments before it and the lines of its result.
	example = regexp.MustCompile(`(?s)(.*?);\n((?:-->[^\n]*\n)*)`)
	pause   = regexp.MustCompile(`(?m)^-- (\d+) hours later$`)
)

func TestTheExamplesOfTheManual(t *testing.T) {
	page, err := os.ReadFile("../../docs/cells.md")
	if err != nil {
		t.Fatal(err)
	}
	server := sqltest.Start(t)
	c, shown := server.Connect(), 0
	for _, block := range sqlBlock.FindAllStringSubmatch(string(page), -1) {
		if rest := example.ReplaceAllString(block[1], ""); rest != "" {
			t.Errorf("this is no example: %s", rest)
		}
		for _, e := range example.FindAllStringSubmatch(block[1], -1) {
			statement, want := e[1], strings.TrimSuffix(strings.ReplaceAll(e[2], "--> ", ""), "\n")
			if hours := pause.FindStringSubmatch(statement); hours != nil {
				by, _ := time.ParseDuration(hours[1] + "h") // The pattern admits only digits.
				server.Advance(by)
			}
			if got := strings.ReplaceAll(c.Query(statement), "\t", " | "); got != want {
				t.Errorf("%s\n got: %s\nwant: %s", statement, got, want)
			}
			shown += strings.Count(e[2], "\n")
		}
	}
	if onPage := strings.Count(string(page), "\n--> "); shown == 0 || shown != onPage {
		t.Errorf("%d lines of results were compared, and the page has %d", shown, onPage)
	}
}
