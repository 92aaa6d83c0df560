package main

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"cellar/shard/disk"
	"cellar/sqlfront/accounts"
)

const clientFileName = "client.cnf"

// clientFile is an option file with which the mysql and mariadb programs log in as root.
type clientFile struct {
	path string
	host string
	port int
}

func newClientFile(dir string, listening *net.TCPAddr) clientFile {
	f := clientFile{path: filepath.Join(dir, clientFileName), host: listening.IP.String(), port: listening.Port}
	if listening.IP.IsUnspecified() {
		f.host = "127.0.0.1"
	}
	return f
}

var escapeOption = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)

func passwordLine(password string) string {
	return `password="` + escapeOption.Replace(password) + "\"\n"
}

func (f clientFile) create(password string) error {
	return disk.WriteFile(f.path, fmt.Appendf(nil, "[client]\nhost=%s\nport=%d\nuser=%s\n%s", f.host, f.port, accounts.Root.User, passwordLine(password)))
}

// holds reports whether the file has this password in it.
func (f clientFile) holds(password string) bool {
	text, err := os.ReadFile(f.path)
	return err == nil && strings.Contains(string(text), passwordLine(password))
}

var (
	hostLine = regexp.MustCompile(`(?m)^host[ \t]*=[^\r\n]*`)
	portLine = regexp.MustCompile(`(?m)^port[ \t]*=[^\r\n]*`)
)

// updateAddress keeps the rest of the file, which its owner may have edited, or removed.
func (f clientFile) updateAddress() error {
	old, err := os.ReadFile(f.path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	text := hostLine.ReplaceAllLiteral(old, fmt.Appendf(nil, "host=%s", f.host))
	text = portLine.ReplaceAllLiteral(text, fmt.Appendf(nil, "port=%d", f.port))
	if bytes.Equal(text, old) {
		return nil
	}
	return disk.WriteFile(f.path, text)
}

// command returns a line for a shell that connects to the server.
func (f clientFile) command() string {
	if _, err := os.Stat(f.path); err != nil {
		return fmt.Sprintf("mysql -h %s -P %d -u %s -p", f.host, f.port, accounts.Root.User)
	}
	return "mysql --defaults-file='" + strings.ReplaceAll(f.path, "'", `'\''`) + "'"
}
