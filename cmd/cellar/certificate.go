package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"cellar/shard/disk"
)

const (
	certificateFileName = "tls.crt"
	keyFileName         = "tls.key"
	certificateYears    = 10
)

// loadCertificate reads the folder's certificate, after making one if it has none.
func loadCertificate(dir, name, host string) (*tls.Config, error) {
	certificatePath, keyPath := filepath.Join(dir, certificateFileName), filepath.Join(dir, keyFileName)
	if _, err := os.Stat(certificatePath); errors.Is(err, os.ErrNotExist) {
		if err := makeCertificate(certificatePath, keyPath, name, host); err != nil {
			return nil, fmt.Errorf("making a TLS certificate: %w", err)
		}
	}
	certificate, err := tls.LoadX509KeyPair(certificatePath, keyPath)
	if err != nil {
		return nil, fmt.Errorf("reading %s and %s: %w; mend them, or remove both to have new ones made", certificatePath, keyPath, err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}}, nil
}

// makeCertificate writes a self-signed certificate. It goes last, so that a crash never leaves it
// without its key.
func makeCertificate(certificatePath, keyPath, name, host string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	now := time.Now()
	template := &x509.Certificate{
		Subject:     pkix.Name{Organization: []string{"Cellar"}, CommonName: name},
		NotBefore:   now.AddDate(0, 0, -1), // A client's clock may be behind.
		NotAfter:    now.AddDate(certificateYears, 0, 0),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		DNSNames:    []string{"localhost"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
	}
	if address := net.ParseIP(host); !address.IsLoopback() {
		template.IPAddresses = append(template.IPAddresses, address)
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	encodedKey, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	if err := disk.WriteFile(keyPath, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encodedKey})); err != nil {
		return err
	}
	return disk.WriteFile(certificatePath, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))
}
