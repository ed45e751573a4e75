// Package certificate serves a TLS certificate from files that may be renewed.
package certificate

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"log/slog"
	"os"
	"sync"

	"github.com/gameserver/gameserver/internal/userfile"
)

const maxPEMBytes = 1 << 20

// Files is a certificate chain and its key, in PEM. It is safe for concurrent use.
type Files struct {
	certPath, keyPath string
	log               *slog.Logger

	mu      sync.Mutex
	current *tls.Certificate
	// seen describes the files as they were just before they were last loaded.
	seen [2]os.FileInfo
	// problem is why the last attempt to load them failed, so that it is logged once.
	problem string
}

// Load reads the files for the first time.
func Load(certPath, keyPath string, log *slog.Logger) (*Files, error) {
	f := &Files{certPath: certPath, keyPath: keyPath, log: log}
	return f, f.load(f.stat())
}

// Current gives the certificate on disk. While the files hold no matching pair,
// as midway through a renewal, it gives the last one that they did.
func (f *Files) Current() *tls.Certificate {
	now := f.stat()
	f.mu.Lock()
	defer f.mu.Unlock()
	if unchanged(f.seen[0], now[0]) && unchanged(f.seen[1], now[1]) {
		return f.current
	}
	if err := f.load(now); err == nil {
		f.problem = ""
		f.log.Info("loaded a renewed TLS certificate", "file", f.certPath)
	} else if err.Error() != f.problem {
		f.problem = err.Error()
		f.log.Warn("still serving the earlier TLS certificate", "error", err)
	}
	return f.current
}

// stat gives nil for a missing file.
func (f *Files) stat() (infos [2]os.FileInfo) {
	infos[0], _ = os.Stat(f.certPath)
	infos[1], _ = os.Stat(f.keyPath)
	return infos
}

// unchanged holds for a pipe too, which can be read only once.
func unchanged(a, b os.FileInfo) bool {
	return b != nil && !b.Mode().IsRegular() || os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size()
}

func (f *Files) load(infos [2]os.FileInfo) error {
	cert, certErr := userfile.Read(f.certPath, maxPEMBytes)
	key, keyErr := userfile.Read(f.keyPath, maxPEMBytes)
	pair, err := tls.X509KeyPair(cert, key)
	if err := cmp.Or(certErr, keyErr, err); err != nil {
		return fmt.Errorf("load the TLS certificate %s: %w", f.certPath, err)
	}
	f.current, f.seen = &pair, infos
	return nil
}
