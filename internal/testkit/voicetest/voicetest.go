// Package voicetest is a voice client for tests, which uses only the loopback interface.
package voicetest

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/pion/ice/v4"
	"github.com/pion/interceptor"
	"github.com/pion/logging"
	"github.com/pion/rtcp"
	"github.com/pion/rtp"
	"github.com/pion/sdp/v3"
	"github.com/pion/webrtc/v4"

	"github.com/gameserver/gameserver/internal/testkit"
)

const slots = 16

// Source is what a slot carries.
type Source struct {
	User, Table, Key string
	Near             bool
}

// Status is what the server last said, and Error the code of its last refusal.
type Status struct {
	Slots                       []Source
	Listening, Recording, Muted bool
	Positions, Error            string
}

// Packet is one that a slot has received.
type Packet struct {
	Slot int
	*rtp.Packet
}

// Client is one voice connection. Speak is for one goroutine at a time.
type Client struct {
	t          testing.TB
	connection *webrtc.PeerConnection
	microphone *webrtc.TrackLocalStaticRTP
	sequence   uint16

	mu      sync.Mutex
	status  Status
	packets []Packet
	// Deaf clients leave what they are sent unread. Set it before connecting.
	Deaf bool
}

// New returns a client that closes when the test ends.
func New(t testing.TB) *Client {
	t.Helper()
	c, media := &Client{t: t, sequence: 65_530}, &webrtc.MediaEngine{}
	opus := webrtc.RTPCodecCapability{MimeType: webrtc.MimeTypeOpus, ClockRate: 48_000, Channels: 2}
	c.must(media.RegisterCodec(webrtc.RTPCodecParameters{RTPCodecCapability: opus, PayloadType: 109}, webrtc.RTPCodecTypeAudio))
	c.must(media.RegisterHeaderExtension(webrtc.RTPHeaderExtensionCapability{URI: sdp.AudioLevelURI}, webrtc.RTPCodecTypeAudio))
	settings := webrtc.SettingEngine{LoggerFactory: &logging.DefaultLoggerFactory{Writer: io.Discard}}
	settings.SetIncludeLoopbackCandidate(true)
	settings.SetIPFilter(net.IP.IsLoopback)
	settings.SetNetworkTypes([]webrtc.NetworkType{webrtc.NetworkTypeUDP4})
	settings.SetICEMulticastDNSMode(ice.MulticastDNSModeDisabled)
	var err error
	api := webrtc.NewAPI(webrtc.WithMediaEngine(media), webrtc.WithSettingEngine(settings), webrtc.WithInterceptorRegistry(&interceptor.Registry{}))
	c.connection, err = api.NewPeerConnection(webrtc.Configuration{})
	c.must(err)
	t.Cleanup(func() { _ = c.connection.Close() })
	c.microphone, err = webrtc.NewTrackLocalStaticRTP(opus, "microphone", "microphone")
	c.must(err)
	_, err = c.connection.AddTrack(c.microphone)
	for i := 1; i < slots && err == nil; i++ {
		_, err = c.connection.AddTransceiverFromKind(webrtc.RTPCodecTypeAudio, webrtc.RTPTransceiverInit{Direction: webrtc.RTPTransceiverDirectionRecvonly})
	}
	c.must(err)
	c.connection.OnTrack(c.hear)
	return c
}

func (c *Client) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *Client) hear(track *webrtc.TrackRemote, receiver *webrtc.RTPReceiver) {
	slot := slices.IndexFunc(c.connection.GetTransceivers(), func(t *webrtc.RTPTransceiver) bool { return t.Receiver() == receiver })
	for !c.Deaf {
		packet, _, err := track.ReadRTP()
		if err != nil {
			return
		}
		c.mu.Lock()
		c.packets = append(c.packets, Packet{slot, packet})
		c.mu.Unlock()
	}
}

// Offer gives the data of the frame that begins the connection.
func (c *Client) Offer() []byte {
	c.t.Helper()
	offer, err := c.connection.CreateOffer(nil)
	c.must(err)
	c.must(c.connection.SetLocalDescription(offer))
	data, err := json.Marshal(map[string]any{"id": 1, "offer": offer.SDP})
	c.must(err)
	return data
}

// Connect sends an offer, and waits until the server has the connection. The replies must reach [Client.Receive].
func (c *Client) Connect(send func(data []byte)) {
	c.t.Helper()
	send(c.Offer())
	testkit.Eventually(c.t, "the voice is connected", func() bool {
		status := c.Status()
		return status.Error != "" || status.Slots != nil && c.connection.ConnectionState() == webrtc.PeerConnectionStateConnected
	})
	if code := c.Status().Error; code != "" {
		c.t.Fatalf("the offer was refused with %s", code)
	}
}

// Receive takes the data of the server's voice frame.
func (c *Client) Receive(data []byte) {
	var reply struct {
		Answer string
		Status *Status
		Error  struct{ Code string }
	}
	err := json.Unmarshal(data, &reply)
	if err == nil && reply.Answer != "" {
		err = c.connection.SetRemoteDescription(webrtc.SessionDescription{Type: webrtc.SDPTypeAnswer, SDP: reply.Answer})
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case err != nil:
		c.status.Error = err.Error()
	case reply.Status != nil:
		c.status = *reply.Status
	case reply.Error.Code != "":
		c.status.Error = reply.Error.Code
	}
}

// Status is as of the latest frame.
func (c *Client) Status() Status {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.status
}

// Packets gives all that have come.
func (c *Client) Packets() []Packet {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.packets)
}

// Heard counts the packets that [Marked] made with a mark.
func (c *Client) Heard(mark string) (count int) {
	for _, packet := range c.Packets() {
		if bytes.Equal(packet.Payload, Marked(mark)) {
			count++
		}
	}
	return count
}

// Marked is a packet that passes for 20 ms of Opus, as long as it is not decoded.
func Marked(mark string) []byte { return append([]byte{0x78}, mark...) }

// Speak sends a packet, as loud or as silent.
func (c *Client) Speak(payload []byte, loud bool) {
	c.sequence++
	packet := &rtp.Packet{Header: rtp.Header{Version: 2, SequenceNumber: c.sequence, Timestamp: uint32(c.sequence) * 960}, Payload: payload}
	level := byte(127)
	if loud {
		level = 20
	}
	_ = packet.SetExtension(1, []byte{level}) // the only extension has the first id
	_ = c.microphone.WriteRTP(packet)         // as if it were lost
}

// Report sends a report on a stream, which need not exist.
func (c *Client) Report(stream uint32) {
	_ = c.connection.WriteRTCP([]rtcp.Packet{&rtcp.PictureLossIndication{MediaSSRC: stream}}) // as if it were lost
}

// NeedSpeech skips the test unless the programs of docs/speech.md are installed.
func NeedSpeech(t testing.TB) {
	t.Helper()
	testkit.Need(t, "pocketsphinx and pocketsphinx-en-us", "pocketsphinx_continuous")
	testkit.Need(t, "flite", "flite")
	testkit.Need(t, "opus-tools", "opusenc")
}

// Utter returns a WAV file in which a phrase is spoken, and followed by two seconds of silence.
func Utter(t testing.TB, phrase string) string {
	t.Helper()
	NeedSpeech(t)
	path := filepath.Join(t.TempDir(), "phrase.wav")
	if output, err := exec.CommandContext(t.Context(), "flite", "-voice", "rms", "-t", phrase, "-o", path).CombinedOutput(); err != nil {
		t.Fatalf("flite: %v: %s", err, output)
	}
	const headerBytes, silenceBytes = 44, 2 * 2 * 16_000
	wav, err := os.ReadFile(path)
	if err == nil {
		wav = append(wav, make([]byte, silenceBytes)...)
		binary.LittleEndian.PutUint32(wav[4:], uint32(len(wav)-8))
		binary.LittleEndian.PutUint32(wav[headerBytes-4:], uint32(len(wav)-headerBytes))
		err = os.WriteFile(path, wav, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}
