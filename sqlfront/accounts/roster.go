package accounts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// roster is every account, in the order in which a login tries them. Its JSON is file format.
type roster struct {
	Accounts []*account `json:"accounts"`
}

// account is a user or a role. As in MySQL, a role is only an account that cannot log in.
type account struct {
	name
	Secret     *secret     `json:"secret"`
	Locked     bool        `json:"locked,omitempty"`
	RequireTLS bool        `json:"require_tls,omitempty"`
	Grants     []grant     `json:"grants,omitempty"`
	Roles      []roleGrant `json:"roles,omitempty"`
}

type name struct {
	User string `json:"user"`
	Host string `json:"host"`
}

type roleGrant struct {
	name
	Admin bool `json:"admin,omitempty"`
}

func nameOf(n ast.AccountName) name {
	return name{User: n.Name, Host: cmp.Or(strings.ToLower(n.Host), "%")}
}

func (n name) String() string { return fmt.Sprintf("'%s'@'%s'", n.User, n.Host) }

func (r *roster) clone() *roster {
	next := &roster{}
	for _, old := range r.Accounts {
		a := *old
		a.Grants, a.Roles = slices.Clone(a.Grants), slices.Clone(a.Roles)
		next.Accounts = append(next.Accounts, &a)
	}
	return next
}

func (r *roster) sort() {
	slices.SortFunc(r.Accounts, func(a, b *account) int {
		return cmp.Or(cmp.Compare(a.User, b.User), compareHosts(a.Host, b.Host))
	})
}

// find returns the account of exactly this name, or nil.
func (r *roster) find(n name) *account {
	for _, a := range r.Accounts {
		if a.name == n {
			return a
		}
	}
	return nil
}

// remove drops an account, and takes it from those who hold it as a role.
func (r *roster) remove(n name) {
	r.Accounts = slices.DeleteFunc(r.Accounts, func(a *account) bool { return a.name == n })
	for _, a := range r.Accounts {
		a.dropRole(n)
	}
}

func (a *account) dropRole(n name) {
	a.Roles = slices.DeleteFunc(a.Roles, func(g roleGrant) bool { return g.name == n })
}

// withRoles returns a and every role that it holds, directly or through other roles.
func (r *roster) withRoles(a *account) []*account {
	all := []*account{a}
	for i := 0; i < len(all); i++ {
		for _, held := range all[i].Roles {
			if role := r.find(held.name); role != nil && !slices.Contains(all, role) {
				all = append(all, role)
			}
		}
	}
	return all
}
