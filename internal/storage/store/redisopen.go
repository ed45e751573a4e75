package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// redisTimeout leaves room for a large world; a caller's deadline shortens it.
const redisTimeout = 30 * time.Second

// OpenRedis connects to the Redis at rawURL, through Sentinel if the URL has a
// master_name, and warns of settings under which Redis loses data.
func OpenRedis(ctx context.Context, rawURL string, log *slog.Logger) (*Redis, error) {
	address, connect, err := parseRedisURL(rawURL)
	if err != nil {
		return nil, err
	}
	s := &Redis{
		client:  connect(),
		address: address,
		claim:   redis.NewScript(claimSource),
		commit:  redis.NewScript(commitSource),
		scan:    redis.NewScript(rangeSource),
	}
	if _, err := call(ctx, s, func() (string, error) { return s.client.Ping(ctx).Result() }); err != nil {
		return nil, errors.Join(fmt.Errorf("connect to %w", err), s.Close())
	}
	s.warnOfSettings(ctx, log)
	return s, nil
}

// CheckRedisURL validates a URL without connecting. Its error holds no password.
func CheckRedisURL(rawURL string) error {
	_, _, err := parseRedisURL(rawURL)
	return err
}

const encodingHint = "percent-encode any of @ / ? # & ; % or a space in a password"

func parseRedisURL(rawURL string) (address string, connect func() *redis.Client, err error) {
	// A password with a bare delimiter spills into the rest of the URL, which
	// the parsers' errors quote.
	u, err := url.Parse(rawURL)
	if err != nil || u.Opaque != "" || strings.Contains(rawURL, "#") || strings.Contains(u.EscapedPath()+u.RawQuery, "@") {
		return "", nil, errors.New("the Redis URL is not like redis://user:password@host:6379/0; " + encodingHint)
	}
	if u.Scheme != "redis" && u.Scheme != "rediss" || u.Hostname() == "" {
		return "", nil, errors.New("the Redis URL must start with redis:// or rediss:// and a host")
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return "", nil, errors.New("the Redis URL's options are malformed; " + encodingHint)
	}
	if query.Has("replica_only") || query.Has("route_by_latency") || query.Has("route_randomly") {
		return "", nil, errors.New("the Redis URL must not route to replicas, whose data may be stale")
	}
	if query.Has("master_name") {
		connect, err = sentinelClient(rawURL)
	} else {
		connect, err = standaloneClient(rawURL)
	}
	if err != nil && query.Has("password") {
		return "", nil, errors.New("the Redis URL has a bad database number or option (password= goes with master_name=); " + encodingHint)
	} else if err != nil {
		return "", nil, fmt.Errorf("the Redis URL is invalid: %w", err)
	}
	return u.Host, connect, nil
}

func standaloneClient(rawURL string) (func() *redis.Client, error) {
	o, err := redis.ParseURL(rawURL)
	if err != nil {
		return nil, err
	}
	o.ContextTimeoutEnabled, o.DisableIdentity = true, true
	o.ReadTimeout, o.DialerRetries = cmp.Or(o.ReadTimeout, redisTimeout), cmp.Or(o.DialerRetries, 1)
	o.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	return func() *redis.Client { return redis.NewClient(o) }, nil
}

func sentinelClient(rawURL string) (func() *redis.Client, error) {
	o, err := redis.ParseFailoverURL(rawURL)
	if err != nil {
		return nil, err
	}
	if o.MasterName == "" {
		return nil, errors.New("master_name is empty")
	}
	o.ContextTimeoutEnabled, o.DisableIdentity = true, true
	o.ReadTimeout, o.DialerRetries = cmp.Or(o.ReadTimeout, redisTimeout), cmp.Or(o.DialerRetries, 1)
	return func() *redis.Client { return redis.NewFailoverClient(o) }, nil
}

func (s *Redis) warnOfSettings(ctx context.Context, log *slog.Logger) {
	for _, setting := range []struct{ name, want, risk string }{
		{"appendonly", "yes", "a restart of Redis loses every save since its last snapshot"},
		{"appendfsync", "always", "a crash of Redis's machine loses acknowledged writes"},
		{"maxmemory-policy", "noeviction", "Redis may delete data when its memory is full"},
	} {
		values, err := call(ctx, s, func() (map[string]string, error) { return s.client.ConfigGet(ctx, setting.name).Result() })
		switch got, known := values[setting.name]; {
		case !known:
			log.Warn("cannot read a Redis setting that durability needs; check it yourself",
				"setting", setting.name, "want", setting.want, "error", err)
		case got != setting.want:
			log.Warn("a Redis setting puts saves at risk", "setting", setting.name, "is", got, "want", setting.want, "risk", setting.risk)
		}
	}
}
