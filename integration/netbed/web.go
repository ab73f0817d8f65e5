//go:build linux

package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"
)

func serveHosts(caFile string, nameServers []string) error {
	secure, err := newAuthority(caFile)
	if err != nil {
		return err
	}
	servers := echoServers("internet", echoPort)
	for _, address := range nameServers {
		servers = append(servers, dnsServer(address))
	}
	for _, port := range []string{":80", ":8080"} {
		servers = append(servers, (&http.Server{Addr: port, Handler: site()}).ListenAndServe)
	}
	for _, port := range []string{":443", ":8443"} {
		server := &http.Server{Addr: port, Handler: site(), TLSConfig: secure.Clone()}
		servers = append(servers, func() error { return server.ListenAndServeTLS("", "") })
	}
	return firstToEnd(servers...)
}

// site answers with the address that was reached. Each host is also an npm registry, whose one package exports the host's name.
func site() http.Handler {
	pages := http.NewServeMux()
	pages.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintln(w, r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr).IP)
	})
	pages.HandleFunc("/to/{host}", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://"+r.PathValue("host"), http.StatusFound)
	})
	pages.HandleFunc("/megabytes/{count}", func(w http.ResponseWriter, r *http.Request) {
		count, _ := strconv.Atoi(r.PathValue("count"))
		megabyte := make([]byte, 1e6)
		w.Header().Set("Content-Length", strconv.Itoa(count*len(megabyte)))
		for range count {
			_, _ = w.Write(megabyte)
		}
	})
	pages.HandleFunc("/greeting", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"name": "greeting", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0":
			{"name": "greeting", "version": "1.0.0", "dist": {"tarball": "https://%s/greeting.tgz"}}}}`, r.Host)
	})
	pages.HandleFunc("/greeting.tgz", func(w http.ResponseWriter, r *http.Request) { _, _ = w.Write(tarball(r.Host)) })
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		log.Println("web", r.Host, r.URL)
		pages.ServeHTTP(w, r)
	})
}

func tarball(host string) []byte {
	var packed bytes.Buffer // writing to it can't fail
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	for name, content := range map[string]string{
		"package.json": `{"name": "greeting", "version": "1.0.0"}`,
		"index.js":     fmt.Sprintf("module.exports = %q", "from "+host),
	} {
		_ = archive.WriteHeader(&tar.Header{Name: "package/" + name, Mode: 0o644, Size: int64(len(content))})
		_, _ = archive.Write([]byte(content))
	}
	_, _ = archive.Close(), zipped.Close()
	return packed.Bytes()
}

// newAuthority makes a certificate for whatever a client asks for. Its key never leaves this process, so a client that trusts only
// caFile notices any interception.
func newAuthority(caFile string) (*tls.Config, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	named := func(name string) *x509.Certificate {
		now := time.Now()
		return &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotBefore: now.Add(-time.Hour), NotAfter: now.AddDate(0, 0, 7)}
	}
	authority := named("netbed")
	authority.IsCA, authority.BasicConstraintsValid, authority.KeyUsage = true, true, x509.KeyUsageCertSign
	signed, err := x509.CreateCertificate(rand.Reader, authority, authority, key.Public(), key)
	if err != nil {
		return nil, err
	}
	issue := func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		own, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		if err != nil {
			return nil, err
		}
		host := named("a test host")
		host.DNSNames, host.IPAddresses = strings.Fields(hello.ServerName), []net.IP{hello.Conn.LocalAddr().(*net.TCPAddr).IP}
		signed, err := x509.CreateCertificate(rand.Reader, host, authority, own.Public(), key)
		return &tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: own}, err
	}
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})
	return &tls.Config{GetCertificate: issue}, errors.Join(os.WriteFile(caFile+".part", text, 0o644), os.Rename(caFile+".part", caFile))
}
