// Package voice carries sound between players, over WebRTC on one UDP port.
//
// A server has one [Hub], each world a [Room], and each voice connection a peer.
// Packets are forwarded as they are, by the goroutine that reads their speaker,
// along routes that it reads with no lock. A listener has a few slots, which go
// to whoever they may hear and is speaking.
package voice

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/pion/ice/v4"
	"github.com/pion/interceptor"
	"github.com/pion/logging"
	"github.com/pion/sdp/v3"
	"github.com/pion/transport/v5/packetio"
	"github.com/pion/webrtc/v4"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"github.com/gameserver/gameserver/internal/throttle"
	"github.com/gameserver/gameserver/internal/voice/clip"
	"github.com/gameserver/gameserver/internal/voice/speech"
	"github.com/gameserver/gameserver/internal/voice/tapes"
)

// Options configures a [Hub].
type Options struct {
	// Listen is a UDP address. Advertise is where players reach it: without an
	// address or a port, it has the listener's.
	Listen    string
	Advertise netip.AddrPort
	Clips     map[string]clip.Clip
	Speech    speech.Options
	// Tapes is nil unless players may be recorded.
	Tapes *tapes.Store
	// Muted reports whether an operator has muted a user. It is asked for each packet, and must not block.
	Muted   func(user string) bool
	Logger  *slog.Logger
	Metrics prometheus.Registerer
}

// Hub is one server's voice. It is safe for concurrent use.
type Hub struct {
	options  Options
	media    *webrtc.MediaEngine
	settings webrtc.SettingEngine
	port     *port
	speech   *speech.Service
	offers   *throttle.Limiter
	// answering is held to answer an offer, so that a crowd that arrives at once leaves the other cores to the ticks.
	answering sync.Mutex
	// ctx ends at Close, which waits for running.
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	complaints  rate.Sometimes
	connections prometheus.Gauge
	packets     prometheus.Counter
	failures    *prometheus.CounterVec
}

const (
	offersPerSecond, offerBurst = 1, 10
	socketBufferBytes           = 4 << 20
	// streamBufferBytes is how much of one microphone may wait to be forwarded.
	streamBufferBytes = 32 << 10
	// maxStreams is how many streams one connection may send or report on. A browser has about 20.
	maxStreams = 64
)

var opus = webrtc.RTPCodecCapability{MimeType: webrtc.MimeTypeOpus, ClockRate: clockRate, Channels: 2, SDPFmtpLine: "minptime=10;useinbandfec=1"}

// Listen opens the port. [Hub.Close] must follow.
func Listen(options Options) (*Hub, error) {
	media := &webrtc.MediaEngine{}
	if err := media.RegisterCodec(webrtc.RTPCodecParameters{RTPCodecCapability: opus, PayloadType: 111}, webrtc.RTPCodecTypeAudio); err != nil {
		return nil, err
	}
	if err := media.RegisterHeaderExtension(webrtc.RTPHeaderExtensionCapability{URI: sdp.AudioLevelURI}, webrtc.RTPCodecTypeAudio); err != nil {
		return nil, err
	}
	silent := &logging.DefaultLoggerFactory{Writer: io.Discard}
	p, err := openPort(options.Listen, options.Advertise, silent)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("listen for voice: %w: stop the program that has that port, or set webrtc.listen to another", err)
	} else if err != nil {
		return nil, fmt.Errorf("listen for voice: %w", err)
	}
	settings := webrtc.SettingEngine{LoggerFactory: silent}
	// A lite agent only answers, so no client can have the server send to an address of its choice.
	settings.SetLite(true)
	settings.SetICEUDPMux(p)
	settings.SetIncludeLoopbackCandidate(true)
	settings.SetICEMulticastDNSMode(ice.MulticastDNSModeDisabled)
	settings.SetNetworkTypes([]webrtc.NetworkType{webrtc.NetworkTypeUDP4, webrtc.NetworkTypeUDP6})

	metrics := promauto.With(options.Metrics)
	h := &Hub{
		options: options, port: p, speech: speech.New(options.Speech), offers: throttle.New(offersPerSecond, offerBurst),
		media: media, settings: settings,
		complaints:  rate.Sometimes{First: 10, Interval: time.Second},
		connections: metrics.NewGauge(prometheus.GaugeOpts{Name: "gameserver_voice_connections", Help: "Players whose voice is connected."}),
		packets:     metrics.NewCounter(prometheus.CounterOpts{Name: "gameserver_voice_packets_sent_total", Help: "Packets of sound sent to players."}),
		failures: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "gameserver_voice_failures_total", Help: "Speech that could not be recognised, and sounds that could not be played.",
		}, []string{"of"}),
	}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	return h, nil
}

// newConnection calls overrun, which must not block, at the first stream past maxStreams.
// Each is otherwise kept until the connection closes.
func (h *Hub) newConnection(overrun func()) (*webrtc.PeerConnection, error) {
	var streams atomic.Int64
	settings := h.settings
	settings.BufferFactory = func(kind packetio.BufferPacketType, _ uint32) io.ReadWriteCloser {
		if streams.Add(1) == maxStreams+1 {
			overrun()
		}
		return newStreamBuffer(kind)
	}
	api := webrtc.NewAPI(webrtc.WithMediaEngine(h.media), webrtc.WithSettingEngine(settings), webrtc.WithInterceptorRegistry(&interceptor.Registry{}))
	return api.NewPeerConnection(webrtc.Configuration{})
}

// Address is where players are told to send.
func (h *Hub) Address() string { return h.port.advertised.String() }

// Close follows that of every room, and waits for the programs and the recordings to end.
func (h *Hub) Close() {
	h.cancel()
	h.running.Wait()
	h.speech.Wait()
	_ = h.port.Close() // nothing is left to lose
	if h.options.Tapes != nil {
		h.options.Tapes.Wait()
	}
}

// port shares one socket among all peers, and names it by the address that players reach.
type port struct {
	*ice.UDPMuxDefault
	local, advertised *net.UDPAddr
}

func openPort(listen string, advertise netip.AddrPort, logs logging.LoggerFactory) (*port, error) {
	address, err := net.ResolveUDPAddr("udp", listen)
	if err != nil {
		return nil, err
	}
	socket, err := net.ListenUDP("udp", address)
	if err != nil {
		return nil, err
	}
	_, _ = socket.SetReadBuffer(socketBufferBytes), socket.SetWriteBuffer(socketBufferBytes) // the system may allow less
	local, _ := socket.LocalAddr().(*net.UDPAddr)
	advertised := *local
	if advertise.Addr().IsValid() {
		advertised.IP = advertise.Addr().AsSlice()
	}
	if advertise.Port() != 0 {
		advertised.Port = int(advertise.Port())
	}
	return &port{ice.NewUDPMuxDefault(ice.UDPMuxParams{UDPConn: socket, Logger: logs.NewLogger("ice")}), local, &advertised}, nil
}

func (p *port) GetListenAddresses() []net.Addr { return []net.Addr{p.advertised} }

func (p *port) GetConn(ufrag string, _ net.Addr) (net.PacketConn, error) {
	if p.local.IP.IsUnspecified() {
		return p.UDPMuxDefault.GetConn(ufrag, p.advertised)
	}
	return p.UDPMuxDefault.GetConn(ufrag, p.local)
}

// newStreamBuffer keeps next to nothing of clients' reports, which nobody reads.
func newStreamBuffer(kind packetio.BufferPacketType) io.ReadWriteCloser {
	buffer := packetio.NewBuffer()
	if kind == packetio.RTPBufferPacket {
		buffer.SetLimitSize(streamBufferBytes)
	} else {
		buffer.SetLimitCount(1)
	}
	return streamBuffer{buffer}
}

type streamBuffer struct{ *packetio.Buffer }

func (b streamBuffer) Write(packet []byte) (int, error) { return b.Buffer.Write(packet, nil) }

func (b streamBuffer) Read(into []byte) (int, error) {
	n, _, err := b.Buffer.Read(into, nil)
	return n, err
}
