package accounts

import (
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/subtle"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/vitess/go/mysql"

	"cellar/sqlfront/wire"
)

// secret is a stored password. A new password makes a new secret, so what is cached here can
// never outlive the password that it stands for.
type secret struct {
	Plugin string `json:"plugin"`
	// Hash is MySQL's authentication_string. It is empty if there is no password, and so no login.
	Hash []byte `json:"hash,omitempty"`
	// digest is SHA256(SHA256(password)), once a client has sent the password. It lets later
	// logins use the challenge, and is never stored, because it has no salt.
	digest atomic.Pointer[[sha256.Size]byte]
}

// The layout of a caching_sha2_password hash: "$A$", thousands of rounds in hex, "$", salt, digest.
const (
	sha2RoundsAt  = 3
	sha2SaltAt    = 7
	sha2DigestAt  = sha2SaltAt + sha2SaltSize
	sha2SaltSize  = 20
	sha2HashSize  = sha2DigestAt + 43
	sha2Thousands = 5 // MySQL 8.4's
)

var (
	sha2HashStart = regexp.MustCompile(`^\$A\$[0-9A-Fa-f]{3}\$`)
	nativeHash    = regexp.MustCompile(`^\*[0-9A-Fa-f]{40}$`)
)

func hashPassword(plugin, password string) (*secret, error) {
	if plugin == wire.NativePassword {
		hash, err := plan.AuthenticationMysqlNativePassword(password).AuthString()
		return &secret{Plugin: plugin, Hash: []byte(hash)}, err
	}
	hash, err := mysql.SerializeCachingSha2PasswordAuthString(password, []byte(rand.Text()[:sha2SaltSize]), sha2Thousands)
	return &secret{Plugin: plugin, Hash: hash}, err
}

// importHash takes a hash that MySQL or Cellar made, as in IDENTIFIED WITH plugin AS 'hash'.
func importHash(plugin, hash string) (*secret, error) {
	switch {
	case plugin == wire.NativePassword && nativeHash.MatchString(hash):
		return &secret{Plugin: plugin, Hash: []byte(strings.ToUpper(hash))}, nil
	case plugin == wire.CachingSHA2Password && len(hash) == sha2HashSize && sha2HashStart.MatchString(hash):
		return &secret{Plugin: plugin, Hash: []byte(hash)}, nil
	}
	return nil, errBadHash
}

func (s *secret) checkScramble(nonce, reply []byte) bool {
	if s.Plugin == wire.CachingSHA2Password {
		digest := s.digest.Load()
		return digest != nil && len(reply) == sha256.Size && mysql.VerifyHashedCachingSha2Password(reply, nonce, digest[:])
	}
	if len(s.Hash) == 0 || len(reply) != sha1.Size {
		return false
	}
	hash, err := mysql.DecodeMysqlNativePasswordHex(string(s.Hash))
	return err == nil && mysql.VerifyHashedMysqlNativePassword(reply, nonce, hash)
}

// checkPassword serves caching_sha2_password; the native plugin never sends a password.
func (s *secret) checkPassword(password []byte) bool {
	if len(password) == 0 || len(s.Hash) != sha2HashSize {
		return false
	}
	thousands, err := strconv.ParseUint(string(s.Hash[sha2RoundsAt:sha2SaltAt-1]), 16, 16)
	if err != nil {
		return false
	}
	hash, err := mysql.SerializeCachingSha2PasswordAuthString(string(password), s.Hash[sha2SaltAt:sha2DigestAt:sha2DigestAt], int(thousands))
	if err != nil || subtle.ConstantTimeCompare(hash[len(hash)-(sha2HashSize-sha2DigestAt):], s.Hash[sha2DigestAt:]) != 1 {
		return false
	}
	once := sha256.Sum256(password)
	s.digest.Store(new(sha256.Sum256(once[:])))
	return true
}
