package accounts

import (
	"cmp"
	"net/netip"
	"path"
	"slices"
	"strings"
)

// loopbackHosts are one host under three names, as they are to the library's privilege checks.
var loopbackHosts = []string{"localhost", "127.0.0.1", "::1"}

// likeToGlob rewrites a LIKE pattern for path.Match.
var likeToGlob = strings.NewReplacer("%", "*", "_", "?", "*", `\*`, "?", `\?`, "[", `\[`)

// hostMatches reports whether an account's host admits a client's IP address. The host is an
// address, a network such as 10.0.0.0/8, or a LIKE pattern. Names are not looked up in DNS.
func hostMatches(host, client string) bool {
	if slices.Contains(loopbackHosts, host) {
		return slices.Contains(loopbackHosts, client)
	}
	if network, err := netip.ParsePrefix(host); err == nil {
		address, err := netip.ParseAddr(client)
		return err == nil && network.Contains(address)
	}
	matched, err := path.Match(likeToGlob.Replace(host), client)
	return err == nil && matched
}

// compareHosts puts the more specific host first: single hosts, networks, then patterns.
func compareHosts(a, b string) int {
	kindA, fixedA := specificity(a)
	kindB, fixedB := specificity(b)
	return cmp.Or(cmp.Compare(kindA, kindB), cmp.Compare(fixedB, fixedA), cmp.Compare(a, b))
}

// specificity ranks a host by its kind, and within that by how much of an address it fixes.
func specificity(host string) (kind, fixed int) {
	const single, network, pattern = 0, 1, 2
	if wildcard := strings.IndexAny(host, "%_"); wildcard >= 0 {
		return pattern, 2*wildcard + min(len(host)-wildcard-1, 1)
	}
	if prefix, err := netip.ParsePrefix(host); err == nil {
		return network, prefix.Bits()
	}
	if host == loopbackHosts[0] {
		return single, 1
	}
	return single, 0
}
