// Package clip reads Ogg Opus into packets that can be sent as they are.
package clip

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/pion/opus/pkg/oggreader"
)

// MaxPacketBytes lets a packet fit in one datagram on any network.
const MaxPacketBytes = 1100

// Clip is Opus packets, in order. It has at least one.
type Clip [][]byte

// Parse reads a mono or stereo Ogg Opus file.
func Parse(file []byte) (Clip, error) {
	reader, header, err := oggreader.NewWith(bytes.NewReader(file))
	if err != nil {
		return nil, notOpus(file)
	} else if header.Channels > 2 || header.ChannelMap != 0 {
		return nil, fmt.Errorf("it has %d channels, and must be plain mono or stereo: encode it with opusenc --downmix-stereo", header.Channels)
	}
	var c Clip
	for {
		packet, _, err := reader.ParseNextPacket()
		switch {
		case errors.Is(err, io.EOF) && len(c) > 0:
			return c, nil
		case errors.Is(err, io.EOF):
			return nil, errors.New("it holds no sound")
		case errors.Is(err, io.ErrUnexpectedEOF):
			return nil, fmt.Errorf("it is damaged: it ends in the middle of a page, after %d packets", len(c))
		case err != nil:
			return nil, fmt.Errorf("it is damaged after %d packets: %w", len(c), err)
		case len(c) == 0 && bytes.HasPrefix(packet, []byte("OpusTags")):
		case bytes.HasPrefix(packet, []byte("OpusHead")):
			return nil, errors.New("it is several files joined end to end: encode it as one")
		case len(packet) > MaxPacketBytes:
			return nil, fmt.Errorf("it has a packet of %d bytes, and the most is %d: encode it at a lower bitrate, as with opusenc --bitrate 96", len(packet), MaxPacketBytes)
		case Duration(packet) < 10*time.Millisecond:
			return nil, fmt.Errorf("its packet %d is not 10 to 120 ms of Opus: encode it with opusenc --framesize 20", len(c)+1)
		default:
			c = append(c, packet)
		}
	}
}

// notOpus says what a file is instead, going by its first bytes, and how to convert it.
func notOpus(file []byte) error {
	start := file[:min(len(file), 64)]
	begins := func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) }
	const direct, byWAV = "convert it with opusenc", "convert it to WAV, and that with opusenc"
	var what string
	switch {
	case len(file) == 0:
		what = "it is empty"
	case begins("RIFF"):
		what = "it is WAV, so " + direct
	case begins("fLaC"):
		what = "it is FLAC, so " + direct
	case begins("OggS") && bytes.Contains(start, []byte("\x01vorbis")):
		what = "it is Ogg Vorbis, so " + byWAV
	case begins("OggS") && bytes.Contains(start, []byte("OpusHead")):
		what = "its header is damaged"
	case begins("ID3"), len(file) > 1 && file[0] == 0xff && file[1] >= 0xe0:
		what = "it starts as an MP3 does, so " + byWAV
	case begins("version https://git-lfs"):
		what = "it is a Git LFS pointer, so run git lfs pull"
	default:
		what = byWAV
	}
	return errors.New("it is not Ogg Opus: " + what)
}

// Duration is how long a packet plays, by section 3.1 of RFC 6716, or 0 if it is malformed.
func Duration(packet []byte) time.Duration {
	if len(packet) == 0 {
		return 0
	}
	var frame time.Duration
	switch config := packet[0] >> 3; {
	case config < 12:
		frame = time.Duration([...]int{10, 20, 40, 60}[config%4]) * time.Millisecond
	case config < 16:
		frame = 10 * time.Millisecond << (config % 2)
	default:
		frame = 2500 * time.Microsecond << (config % 4)
	}
	frames := [...]int{1, 2, 2, 0}[packet[0]&3]
	if frames == 0 && len(packet) > 1 {
		frames = int(packet[1] & 0x3f)
	}
	if length := time.Duration(frames) * frame; length <= 120*time.Millisecond {
		return length
	}
	return 0
}
