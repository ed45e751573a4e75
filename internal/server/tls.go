package server

import (
	"crypto/tls"
	"log/slog"
	"net"
	"strings"

	"github.com/gameserver/gameserver/internal/config"
	"github.com/gameserver/gameserver/internal/server/certificate"
)

// loadCertificate gives nil if TLS is off.
func loadCertificate(keys config.TLSConfig, log *slog.Logger) (*certificate.Files, error) {
	if keys.Cert == "" {
		return nil, nil
	}
	return certificate.Load(keys.Cert, keys.Key, log)
}

// tlsConfig gives nil if TLS is off. Other nodes know this one by the certificate
// that it published, so they are shown that one even after a renewal.
func (s *Server) tlsConfig(keys config.TLSConfig, published *tls.Certificate) (*tls.Config, error) {
	files, err := loadCertificate(keys, s.log)
	if files == nil || err != nil {
		return nil, err
	}
	return &tls.Config{GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		if published != nil && s.mayBeNode(hello) {
			return published, nil
		}
		return files.Current(), nil
	}}, nil
}

// mayBeNode reports whether a handshake is like another node's, which asks for
// the advertised address and, unlike a browser's, offers no application protocol.
func (s *Server) mayBeNode(hello *tls.ClientHelloInfo) bool {
	if s.config.Cluster == nil {
		return false
	}
	advertised, _, _ := net.SplitHostPort(s.config.Cluster.Advertise)
	return len(hello.SupportedProtos) == 0 && (hello.ServerName == "" || strings.EqualFold(hello.ServerName, strings.TrimSuffix(advertised, ".")))
}
