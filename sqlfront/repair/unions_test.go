package repair

import (
	"fmt"
	"strings"
	"testing"
)

func TestALongUnionKeepsItsOrderAndItsDuplicates(t *testing.T) {
	var sides, all []string
	for i := range 1000 {
		sides, all = append(sides, fmt.Sprint("select ", i%7)), append(all, fmt.Sprint(i%7))
	}
	for operator, want := range map[string][]string{" union all ": all, " union ": all[:7]} {
		if got := answer(t, strings.Join(sides, operator), true); got != strings.Join(want, "; ") {
			t.Errorf("%s gives %.100s", operator, got)
		}
	}
}
