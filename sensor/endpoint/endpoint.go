// Package endpoint reads what it takes to reach a server: its URL, a secret in
// a file and certificates. Nothing it returns for display holds a secret.
package endpoint

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"unicode"
)

// Parse reads a URL with one of the schemes; without a scheme it takes the
// first. Its errors never repeat the text, which may hold a password.
func Parse(text string, schemes ...string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	if !strings.Contains(text, "://") {
		text = schemes[0] + "://" + text
	}
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Hostname() == "" || u.Fragment != "" || strings.Contains(u.Path+u.RawQuery, "@"):
		return nil, fmt.Errorf("this is not a server's address: write it as %s://host:port, and keep a password in its own file", schemes[0])
	case !slices.Contains(schemes, u.Scheme):
		return nil, fmt.Errorf("the address has an unknown scheme: begin it with %s://", strings.Join(schemes, "://, "))
	}
	return u, nil
}

// Public returns the URL without its user, password and query.
func Public(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

// Secret reads a password or token: the file's one line, without its ending.
func Secret(path string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		// The path is left out: it is the secret itself when someone pastes that in its place.
		return "", fmt.Errorf("cannot read the file (%w): give the path of a file that this user may read", errors.Unwrap(err))
	}
	secret := strings.Trim(string(content), "\ufeff\r\n")
	if secret == "" || strings.ContainsFunc(secret, unicode.IsControl) {
		return "", fmt.Errorf("%s must hold one line of plain text: save the secret alone in it, as UTF-8", path)
	}
	return secret, nil
}

// TLS trusts the certificates in caFile, or the machine's when it is empty, and
// presents the client certificate when there is one.
func TLS(caFile, certFile, keyFile string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile != "" {
		pem, err := os.ReadFile(caFile)
		if err != nil {
			return nil, fmt.Errorf("ca_file: %w: give the path of a file that this user may read", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("ca_file: %s holds no certificate: save it as PEM, which begins with BEGIN CERTIFICATE", caFile)
		}
	}
	if certFile != "" {
		pair, err := tls.LoadX509KeyPair(certFile, keyFile)
		if err != nil {
			return nil, fmt.Errorf("cert_file and key_file: %w: give a PEM certificate and its unencrypted key", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
