package wire

import (
	"bytes"
	"crypto/rsa"
	"crypto/sha1"
	"crypto/x509"
	"encoding/pem"
)

const rsaKeyBits = 2048

// MaxPasswordBytes is the longest password that MySQL allows. The cost of hashing one grows with the
// square of its length.
const MaxPasswordBytes = 256

// The one-byte messages of caching_sha2_password.
const (
	sha2RequestKey   = 2
	sha2FastSuccess  = 3
	sha2NeedPassword = 4
)

// authenticate runs the exchange of the account's plugin, up to but not including the final OK.
func (c *Conn) authenticate(request loginRequest) (Account, error) {
	credential := c.server.options.Authenticator.Credential(request.user, c.Host())
	plugin, reply := credential.Plugin(), request.reply
	var err error
	if request.plugin != plugin {
		if reply, err = c.switchPlugin(plugin); err != nil {
			return Account{}, err
		}
	}
	// For an empty password, clients send nothing or a lone terminator.
	usedPassword := len(reply) > 1 || len(reply) == 1 && reply[0] != 0
	var proved bool
	switch {
	case !usedPassword:
		proved = credential.CheckPassword(nil)
	case credential.CheckScramble(c.nonce, reply):
		proved = true
		if plugin == CachingSHA2Password {
			c.out.endPacket(append(c.out.beginPacket(), markMore, sha2FastSuccess))
			c.out.markResult()
		}
	case plugin == CachingSHA2Password:
		password, err := c.askForPassword()
		if err != nil {
			return Account{}, err
		}
		proved = len(password) > 0 && len(password) <= MaxPasswordBytes && credential.CheckPassword(password)
	}
	if !proved {
		return Account{}, errAccessDenied(request.user, c.Host(), usedPassword)
	}
	return credential.Admit(c.tls != nil)
}

// switchPlugin asks the client to answer the challenge with another plugin. The nonce stays the
// greeting's, which is the one that clients use for COM_CHANGE_USER.
func (c *Conn) switchPlugin(plugin string) ([]byte, error) {
	if !c.capabilities.has(clientPluginAuth) {
		return nil, errOldClient
	}
	b := append(c.out.beginPacket(), markSwitch)
	b = append(append(b, plugin...), 0)
	return c.exchange(append(append(b, c.nonce...), 0))
}

// askForPassword fetches the password itself, under TLS or else under the server's RSA key. It
// returns none if the client's message cannot be decrypted.
func (c *Conn) askForPassword() ([]byte, error) {
	message, err := c.exchange(append(c.out.beginPacket(), markMore, sha2NeedPassword))
	if err != nil {
		return nil, err
	}
	if c.tls == nil {
		if message, err = c.receiveEncrypted(message); err != nil {
			return nil, err
		}
	}
	return bytes.TrimSuffix(message, []byte{0}), nil
}

func (c *Conn) receiveEncrypted(message []byte) ([]byte, error) {
	key, err := c.server.rsaKey()
	if err != nil {
		return nil, err
	}
	if bytes.Equal(message, []byte{sha2RequestKey}) {
		der, err := x509.MarshalPKIXPublicKey(&key.PublicKey)
		if err != nil {
			return nil, err
		}
		text := pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})
		if message, err = c.exchange(append(append(c.out.beginPacket(), markMore), text...)); err != nil {
			return nil, err
		}
	}
	// The protocol fixes the hash. A failure leaves no password, and so looks like a wrong one.
	password, _ := rsa.DecryptOAEP(sha1.New(), nil, key, message, nil)
	for i := range password {
		password[i] ^= c.nonce[i%nonceSize]
	}
	return password, nil
}
