package config

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/gameserver/gameserver/internal/config/yamlconf"
	"github.com/gameserver/gameserver/internal/sim/recording"
	"github.com/gameserver/gameserver/internal/step"
	"github.com/gameserver/gameserver/internal/suggest"
)

const (
	maxTickRate       = 240
	maxPluginsPerKind = 32
	// maxConfigCount keeps sums and small multiples of any count inside an int.
	maxConfigCount = 1 << 30
)

type keyPath = yamlconf.Path

// textRule is a pattern and how to explain it.
type textRule struct {
	pattern interface{ MatchString(string) bool }
	want    string
}

// label is not a regexp, as one with Unicode classes takes megabytes to compile.
type label struct{}

func (label) MatchString(text string) bool {
	unprintable := func(r rune) bool { return unicode.Is(unicode.C, r) && !unicode.Is(unicode.Join_Control, r) }
	return text != "" && utf8.RuneCountInString(text) <= 64 && !strings.ContainsFunc(text, unprintable)
}

var (
	nameRule    = textRule{regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`), "1 to 64 letters, digits, _ or -"}
	labelRule   = textRule{label{}, "1 to 64 printable characters"}
	pluginRule  = textRule{regexp.MustCompile(`^[a-z][a-z0-9_-]{0,31}$`), "a lower-case letter, then up to 31 more, digits, _ or -"}
	commandRule = textRule{regexp.MustCompile(`^[a-z][a-z0-9_-]{0,31}\.\S+$`), "written plugin.command"}
	dottedRule  = textRule{regexp.MustCompile(`^[^.]+(\.[^.]+)*$`), "a dotted path, such as data.world"}
	storedRule  = textRule{regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`), "one kind, profile group or table, such as bank.purses"}
	eventRule   = textRule{regexp.MustCompile(`^\S+$`), "an event name, such as player.joined"}
	typeRule    = textRule{regexp.MustCompile(`^([^*]+|([^*]+\.)?\*)$`), "an event type, or a prefix such as refund.*"}
	headerRule  = textRule{regexp.MustCompile(`^[\w-]{1,64}$`), "a header's name, such as X-Shop-Topic"}
	sha256Rule  = textRule{regexp.MustCompile(`^[0-9a-f]{64}$`), "64 hex digits"}
	envNameRule = textRule{regexp.MustCompile(`^[^=\x00]+$`), "a variable's name, with no ="}
	networkRule = textRule{networkText{}, "an IP address or a network, such as 10.0.0.0/8"}
	originRule  = textRule{regexp.MustCompile(`^([^/\s]+://)?[^/\s,?#@]+/?$`), "one origin with no path, such as https://*.example.com"}
)

// checker reports what is wrong with a config whose defaults are filled in.
type checker struct{ *yamlconf.Report }

func (v checker) config(c Config) {
	v.address(keyPath{"listen"}, c.Listen)
	v.tls(keyPath{"tls"}, c.TLS)
	for i, origin := range c.Origins {
		v.text(keyPath{"origins"}.Index(i), origin, originRule)
	}
	for i, proxy := range c.TrustedProxies {
		v.text(keyPath{"trusted_proxies"}.Index(i), proxy, networkRule)
	}
	v.admin(c)
	v.auth(keyPath{"auth"}, c.Auth)
	v.store(keyPath{"store"}, c.Store)
	v.cluster(c)
	v.choice(keyPath{"log", "format"}, c.Log.Format, "text", "json")
	v.choice(keyPath{"log", "level"}, c.Log.Level, "debug", "info", "warn", "error")
	v.limits(keyPath{"limits"}, c.Limits)
	v.count(keyPath{"record", "max_bytes"}, c.Record.MaxBytes, recording.MaxBytes)
	if c.Record.MaxTotalBytes < 0 {
		v.Addf(keyPath{"record", "max_total_bytes"}, "must not be negative")
	}
	v.count(keyPath{"history", "entries"}, c.History.Entries, 100_000)
	v.duration(keyPath{"history", "max_age"}, c.History.MaxAge)
	v.webRTC(c.WebRTC, c.Limits)
	v.duration(keyPath{"shutdown_timeout"}, c.ShutdownTimeout)

	kinds := slices.Sorted(maps.Keys(c.Kinds))
	if len(kinds) == 0 {
		v.Addf(keyPath{"kinds"}, "at least one kind of world is required, such as kinds: {arena: {plugins: [{name: motion}]}}")
	}
	for _, name := range kinds {
		v.kind(keyPath{"kinds", name}, name, c.Kinds[name])
	}
	inbound, outbound := map[string]bool{}, map[string]bool{}
	for i, hook := range c.Webhooks.Inbound {
		at := keyPath{"webhooks", "inbound"}.Index(i)
		v.uniqueName(at, hook.Name, nameRule, inbound)
		v.inbound(at, hook, kinds)
	}
	for i, hook := range c.Webhooks.Outbound {
		at := keyPath{"webhooks", "outbound"}.Index(i)
		v.uniqueName(at, hook.Name, nameRule, outbound)
		v.outbound(at, hook)
	}
}

func (v checker) admin(c Config) {
	at := keyPath{"admin"}
	if c.Admin.Listen != "" {
		v.address(at.Key("listen"), c.Admin.Listen)
	}
	if c.Admin.Listen == c.Listen && !strings.HasSuffix(c.Listen, ":0") {
		v.Addf(at.Key("listen"), "%s is the players' address too; give each listener its own", c.Listen)
	}
	v.tls(at.Key("tls"), c.Admin.TLS)
	names, tokens := map[string]bool{}, map[string]bool{}
	for i, token := range c.Admin.Tokens {
		at := at.Key("tokens").Index(i)
		v.uniqueName(at, token.Name, labelRule, names)
		v.choice(at.Key("role"), token.Role, "read", "support", "write")
		if v.secret(at.Key("token"), token.Token) && tokens[token.Token] {
			v.Addf(at.Key("token"), "is the same as an earlier token")
		}
		tokens[token.Token] = true
	}
}

// keyPrefix allows no colon, so that no game's keys can start as another's do.
var keyPrefix = regexp.MustCompile(`^[A-Za-z0-9._-]{0,64}$`)

func (v checker) store(at keyPath, s StoreConfig) {
	v.duration(at.Key("durable_timeout"), s.DurableTimeout)
	for i, name := range s.LeaveBehind {
		v.text(at.Key("leave_behind").Index(i), name, storedRule)
	}
	if s.KeyPrefix != "" && s.Redis == "" && s.Postgres == "" {
		v.Addf(at.Key("key_prefix"), "needs store.redis or store.postgres")
	} else if !keyPrefix.MatchString(s.KeyPrefix) {
		v.Addf(at.Key("key_prefix"), "must be at most 64 letters, digits, dots, - and _; the server adds the colon after it")
	}
	if s.WaitReplicas < 0 {
		v.Addf(at.Key("wait_replicas"), "must be 0 or more, not %d", s.WaitReplicas)
	}
	var places []string
	for name, value := range map[string]string{"dir": s.Dir, "postgres": s.Postgres, "redis": s.Redis, "custom": s.Custom} {
		if value != "" {
			places = append(places, name)
		}
	}
	if slices.Sort(places); len(places) > 1 {
		v.Addf(at, "set %s or %s, not both", places[0], places[1])
	}
	if scheme, _, _ := strings.Cut(s.Postgres, "://"); s.Postgres != "" && v.unpadded(at.Key("postgres"), s.Postgres) && scheme != "postgres" && scheme != "postgresql" {
		v.Addf(at.Key("postgres"), "must be a URL such as postgres://user:password@127.0.0.1:5432/database, with any password percent-encoded")
	}
	if s.Redis == "" {
		if s.WaitReplicas > 0 {
			v.Addf(at.Key("wait_replicas"), "needs store.redis")
		}
		return
	}
	if !v.unpadded(at.Key("redis"), s.Redis) {
		return
	}
	u, err := url.Parse(s.Redis)
	if err != nil || u.Opaque != "" || u.Fragment != "" || !strings.HasPrefix(u.Scheme, "redis") && u.Scheme != "unix" {
		v.Addf(at.Key("redis"), "must be a URL such as redis://127.0.0.1:6379, with any password percent-encoded")
	}
}

const (
	minLease   = 100 * time.Millisecond
	minSilence = 500 * time.Millisecond
)

func (v checker) cluster(c Config) {
	if c.Cluster == nil {
		return
	}
	at := keyPath{"cluster"}
	if c.Store.Redis == "" && c.Store.Postgres == "" {
		v.Addf(at, "a cluster needs store.redis or store.postgres")
	}
	if c.Cluster.Lease < minLease || c.Cluster.Lease > time.Hour {
		v.Addf(at.Key("lease"), "must be from %s to 1h", minLease)
	}
	if c.Cluster.Silence < minSilence || c.Cluster.Silence > time.Hour {
		v.Addf(at.Key("silence"), "must be from %s to 1h", minSilence)
	}
	if c.Cluster.Advertise != "" {
		v.address(at.Key("advertise"), c.Cluster.Advertise)
	}
	address := cmp.Or(c.Cluster.Advertise, c.Listen)
	if host, port, err := net.SplitHostPort(address); err == nil && (host == "" || net.ParseIP(host).IsUnspecified() || port == "0" && c.Cluster.Advertise != "") {
		v.Addf(at.Key("advertise"), "other nodes cannot connect to %s: give an address of this node that they can", address)
	}
}

func (v checker) limits(at keyPath, l LimitsConfig) {
	v.count(at.Key("frame_bytes"), l.FrameBytes, maxConfigCount)
	v.count(at.Key("frames_per_second"), l.FramesPerSecond, maxConfigCount)
	v.count(at.Key("connections"), l.Connections, maxConfigCount)
	v.count(at.Key("connections_per_user"), l.ConnectionsPerUser, maxConfigCount)
	v.duration(at.Key("join_timeout"), l.JoinTimeout)
	v.count(at.Key("backlog_bytes"), l.BacklogBytes, maxConfigCount)
	v.count(at.Key("idempotency_keys"), l.IdempotencyKeys, maxConfigCount)
	v.count(at.Key("creations_per_minute"), l.CreationsPerMinute, maxConfigCount)
	v.count(at.Key("http_requests_per_second"), l.HTTPRequestsPerSecond, maxConfigCount)
}

func (v checker) kind(at keyPath, name string, k KindConfig) {
	if !nameRule.pattern.MatchString(name) {
		v.Addf(at, "a kind's name must be %s", nameRule.want)
	}
	v.count(at.Key("tick_rate"), k.TickRate, maxTickRate)
	v.count(at.Key("max_players"), k.MaxPlayers, maxConfigCount)
	v.count(at.Key("max_worlds"), k.MaxWorlds, maxConfigCount)
	v.duration(at.Key("reconnect_grace"), *k.ReconnectGrace)
	v.duration(at.Key("idle_stop"), k.IdleStop)
	v.duration(at.Key("retain"), *k.Retain)
	v.duration(at.Key("step_deadline"), k.StepDeadline)
	v.choice(at.Key("create"), k.Create, "player", "admin")
	v.text(at.Key("slot"), k.Slot, nameRule)
	if k.Profile != name {
		v.text(at.Key("profile"), k.Profile, nameRule)
	}
	if len(k.Plugins) > maxPluginsPerKind {
		v.Addf(at.Key("plugins"), "has %d plugins; the limit is %d", len(k.Plugins), maxPluginsPerKind)
	}
	names := map[string]bool{}
	for i, plugin := range k.Plugins {
		at := at.Key("plugins").Index(i)
		v.uniqueName(at, plugin.Name, pluginRule, names)
		v.plugin(at, plugin)
	}
}

func (v checker) plugin(at keyPath, p PluginConfig) {
	if p.Name == "host" {
		v.Addf(at.Key("name"), `"host" is reserved for the server`)
	}
	if _, err := PluginJSON(p); err != nil {
		v.Addf(at.Key("config"), "cannot be written as JSON: %v", err)
	}
	if p.Command != nil && (len(p.Command) == 0 || p.Command[0] == "") {
		v.Addf(at.Key("command").Index(0), "must name a program")
	}
	if p.SHA256 != "" {
		v.text(at.Key("sha256"), p.SHA256, sha256Rule)
		if p.Command == nil {
			v.Addf(at.Key("sha256"), "pins the program in command, which is not set")
		}
	}
	if len(p.Env) > 0 && !p.Process && p.Command == nil {
		v.Addf(at.Key("env"), "is for a child process; set process: true or command")
	}
	for name := range p.Env {
		if !envNameRule.pattern.MatchString(name) {
			v.Addf(at.Key("env"), "each key must be %s", envNameRule.want)
		}
	}
	v.duration(at.Key("freeze_timeout"), p.FreezeTimeout)
}

func (v checker) inbound(at keyPath, h InboundWebhook, kinds []string) {
	v.choice(at.Key("scheme"), h.Scheme, "standard", "agent", "github", "stripe")
	v.secrets(at.Key("secrets"), h.Secrets)
	if v.text(at.Key("kind"), h.Kind, nameRule) && !slices.Contains(kinds, h.Kind) {
		v.Addf(at.Key("kind"), "there is no kind %q%s", h.Kind, suggest.Hint(h.Kind, kinds))
	}
	switch {
	case h.WorldFrom == "" && h.World == "":
		v.Addf(at.Key("world"), "is required, unless world_from is set")
	case h.WorldFrom == "":
		v.text(at.Key("world"), h.World, nameRule)
	case h.World == "":
		v.text(at.Key("world_from"), h.WorldFrom, dottedRule)
	default:
		v.Addf(at.Key("world_from"), "set world or world_from, not both")
	}
	v.text(at.Key("command"), h.Command, commandRule)
	for i, pattern := range h.Types {
		v.text(at.Key("types").Index(i), pattern, typeRule)
	}
	if h.TypeFrom != "" && v.text(at.Key("type_from"), h.TypeFrom, dottedRule) && len(h.Types) == 0 {
		v.Addf(at.Key("type_from"), "has no effect without types")
	}
	for i, path := range h.IDFrom {
		v.text(at.Key("id_from").Index(i), path, dottedRule)
	}
	for i, name := range h.Headers {
		v.text(at.Key("headers").Index(i), name, headerRule)
	}
	if h.Remember < time.Hour || h.Remember > 366*24*time.Hour {
		v.Addf(at.Key("remember"), "must be from 1h to 8784h, which is 366 days")
	}
	v.duration(at.Key("tolerance"), h.Tolerance)
	v.count(at.Key("max_body"), h.MaxBody, maxConfigCount)
}

func (v checker) outbound(at keyPath, h OutboundWebhook) {
	if u, err := url.Parse(h.URL); v.unpadded(at.Key("url"), h.URL) && (err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https") {
		v.Addf(at.Key("url"), "must be an http:// or https:// URL")
	}
	v.secrets(at.Key("secrets"), h.Secrets)
	if len(h.Events) == 0 {
		v.Addf(at.Key("events"), "must list at least one event, such as player.joined")
	}
	for i, event := range h.Events {
		v.text(at.Key("events").Index(i), event, eventRule)
	}
	v.duration(at.Key("timeout"), h.Timeout)
	for i, delay := range h.Retry {
		v.duration(at.Key("retry").Index(i), delay)
	}
}

func (v checker) address(at keyPath, address string) {
	if err := CheckAddress(address); err != nil {
		v.Addf(at, "%v", err)
	}
}

// CheckPluginName refuses a name that no config could list.
func CheckPluginName(name string) error {
	if !pluginRule.pattern.MatchString(name) || name == step.HostName {
		return fmt.Errorf("plugin %q: a name is %s, and not %q", name, pluginRule.want, step.HostName)
	}
	return nil
}

// CheckAddress refuses what is not host:port.
func CheckAddress(address string) error {
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return fmt.Errorf("%q must be host:port, such as 127.0.0.1:8000, or :8000 for every interface", address)
	}
	return nil
}

func (v checker) tls(at keyPath, t TLSConfig) {
	if t.Cert == "" && t.Key != "" {
		v.Addf(at.Key("cert"), "is required with key")
	}
	if t.Key == "" && t.Cert != "" {
		v.Addf(at.Key("key"), "is required with cert")
	}
}

func (v checker) uniqueName(item keyPath, name string, rule textRule, seen map[string]bool) {
	if v.text(item.Key("name"), name, rule) && seen[name] {
		v.Addf(item.Key("name"), "%q is in this list twice", name)
	}
	seen[name] = true
}

func (v checker) text(at keyPath, text string, rule textRule) (ok bool) {
	switch {
	case text == "":
		v.Addf(at, "is required")
	case !rule.pattern.MatchString(text):
		v.Addf(at, "%.80q must be %s", text, rule.want)
	default:
		return true
	}
	return false
}

// choice does not repeat the value: a token is easily put where its role belongs.
func (v checker) choice(at keyPath, word string, choices ...string) {
	if !slices.Contains(choices, word) {
		v.Addf(at, "must be one of %s%s", strings.Join(choices, ", "), suggest.Hint(word, choices))
	}
}

func (v checker) secrets(at keyPath, secrets []string) {
	if len(secrets) == 0 {
		v.Addf(at, "must list at least one secret")
	}
	for i, secret := range secrets {
		v.secret(at.Index(i), secret)
	}
}

func (v checker) secret(at keyPath, secret string) (ok bool) {
	if strings.TrimSpace(secret) == "" {
		v.Addf(at, "is empty")
		return false
	}
	return v.unpadded(at, secret)
}

// unpadded refuses what a file or an editor adds around a value that another
// party must match. Whether that party trims it too cannot be known.
func (v checker) unpadded(at keyPath, text string) (ok bool) {
	padding := func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }
	if ok = strings.TrimFunc(text, padding) == text; !ok {
		v.Addf(at, "starts or ends with a space or line break, or a byte-order mark: remove that, here and wherever else the value is used")
	}
	return ok
}

func (v checker) count(at keyPath, n, most int) {
	if n < 1 || n > most {
		v.Addf(at, "must be from 1 to %d, not %d", most, n)
	}
}

func (v checker) duration(at keyPath, d time.Duration) {
	if d < 0 {
		v.Addf(at, "must not be negative")
	}
}
