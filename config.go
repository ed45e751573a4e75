package gameserver

import (
	"time"

	"github.com/gameserver/gameserver/internal/config"
)

// LoadConfig reads and checks a YAML file. The error lists every problem, each
// with its line. Relative paths are made absolute, from the file's folder. Keys
// that the file leaves out stay zero, so their defaults follow later changes.
func LoadConfig(path string) (Config, error) { return config.Load(path) }

// Forever as a kind's IdleStop or Retain means that the time never comes.
const Forever time.Duration = config.Forever

// Config describes a server. Read one with [LoadConfig] or write it as a literal:
//
//	gameserver.Config{
//		Listen: "127.0.0.1:7400",
//		Store:  gameserver.StoreConfig{Dir: "data"},
//		Kinds: map[string]gameserver.KindConfig{
//			"arena": {TickRate: 30, Plugins: []gameserver.PluginConfig{{Name: "motion"}}},
//		},
//	}
//
// Each key in docs/config.md is a field of the same name, so tick_rate is
// TickRate. Only Kinds is required: a zero field stands for its default, and a
// field is a pointer where zero is also a setting. Three fields have no key:
// Logger, a [log/slog.Logger] to use in place of the one that Log describes,
// Auth.Verifiers, which takes [Verifiers], and Store.Open.
// [config.Config] lists every field.
type Config = config.Config

// TLSConfig names the PEM files of a certificate chain, Cert, and its Key. With
// neither, a listener speaks plain HTTP.
type TLSConfig = config.TLSConfig

// AdminConfig is Config.Admin: the admin listener's Listen address, TLS and
// Tokens. The listener is on only if Listen or Tokens is set.
type AdminConfig = config.AdminConfig

// AdminToken is a bearer Token for the admin API. Its Role is "read" (the
// default), "support" or "write", and its Name stands for it in the audit log.
type AdminToken = config.AdminToken

// AuthConfig is Config.Auth. JWTSecret signs players' tokens, and OldJWTSecrets
// only verify them. Guests lets anyone ask for one, and by default is on only if
// JWTSecret is empty. Devices lets anyone sign up, and by default follows Guests.
// Providers and Verifiers are the other ways to sign in. Issuer and Audience, if
// set, are required of the tokens that other services sign.
type AuthConfig = config.AuthConfig

// AuthProvider is an OpenID Connect provider. Players sign in at its Name, with
// an ID token from its Issuer for one of the client ids in Audience.
type AuthProvider = config.AuthProvider

// StoreConfig is Config.Store. Saves go to one of the folder Dir, the URLs Postgres
// and Redis, and the store that Open finds at Custom.
// DurableTimeout is how long a durable command waits for them.
// AcceptDataLoss allows a database that can forget or evict, and WaitReplicas is
// how many of Redis's replicas must have a save before it counts. Games that share
// a database each need their own KeyPrefix.
type StoreConfig = config.StoreConfig

// ClusterConfig is Config.Cluster, which makes the server one node of all that
// share its store. The others reach it at Advertise, and take over its worlds
// when it dies.
type ClusterConfig = config.ClusterConfig

// RecordConfig is Config.Record. Recordings go to Dir, each up to MaxBytes and
// together up to MaxTotalBytes. All records every world from its start.
type RecordConfig = config.RecordConfig

// HistoryConfig is Config.History. A user's history keeps so many Entries of each
// sort, each for up to MaxAge.
type HistoryConfig = config.HistoryConfig

// WebRTCConfig is Config.WebRTC, which gives the server voice on the UDP address
// Listen. Players reach that at Advertise. Plugins may play its Clips.
type WebRTCConfig = config.WebRTCConfig

// SpeechConfig is Config.WebRTC.Speech: the programs that Recognize and Speak.
type SpeechConfig = config.SpeechConfig

// VoiceRecordingConfig is Config.WebRTC.Recording. If it is Enabled, plugins may
// record the players who consent into Dir, within bounds of size and age.
type VoiceRecordingConfig = config.VoiceRecordingConfig

// LogConfig is Config.Log. Format is "text" or "json", and Level is "debug",
// "info", "warn" or "error".
type LogConfig = config.LogConfig

// LimitsConfig is Config.Limits, which bounds what clients can cost: their
// Connections, FrameBytes, FramesPerSecond and more.
type LimitsConfig = config.LimitsConfig

// KindConfig is a value of Config.Kinds, and describes a kind's worlds: their
// Plugins in the order that they step, TickRate, MaxPlayers and more.
type KindConfig = config.KindConfig

// PluginConfig is one plugin of a kind, by Name. Its Config reaches it as JSON.
// It runs in a child process if Process or Command is set.
type PluginConfig = config.PluginConfig

// WebhooksConfig is Config.Webhooks: the Inbound ones that the server takes and
// the Outbound ones that it sends.
type WebhooksConfig = config.WebhooksConfig

// InboundWebhook turns requests to /v1/webhooks/{Name} that are signed with one
// of its Secrets into calls of a Command, in a World of a Kind.
type InboundWebhook = config.InboundWebhook

// OutboundWebhook posts Events to a URL in the Standard Webhooks format, signed
// with each of its Secrets.
type OutboundWebhook = config.OutboundWebhook
